<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <!-- Hone has no domain, and so no home page or hosted screenshots. -->
  <id>local.hone.workbench</id>
  <name>Hone</name>
  <summary>Tune tensor programs and export them as C libraries</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Hone finds fast code for matrix products, convolutions, attention and computations that you
      write yourself in a few lines. It generates schedules, compiles them for a CPU or a Vulkan
      device, checks each against a reference and times it.
    </p>
    <p>
      The workbench shows a search as it runs, explains why one schedule beats another, and exports
      the fastest as a C library. It also opens ONNX models and the tuning logs of TVM.
    </p>
  </description>
  <launchable type="desktop-id">hone-gui.desktop</launchable>
  <provides>
    <binary>hone</binary>
    <binary>hone-gui</binary>
    <mediatype>text/x-hone-workload</mediatype>
    <mediatype>application/x-hone-database</mediatype>
    <mediatype>application/x-onnx</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
