<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-hone-workload">
    <comment>Hone workload</comment>
    <sub-class-of type="text/plain"/>
    <icon name="hone"/>
    <glob pattern="*.hone"/>
  </mime-type>
  <mime-type type="application/x-hone-database">
    <comment>Hone database</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="hone"/>
    <!-- Many programs use *.db, so this goes by SQLite's application id. -->
    <magic priority="80">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="Hone"/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
</mime-info>
