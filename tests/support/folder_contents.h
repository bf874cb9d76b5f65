#pragma once
#include <QDir>
#include <QMap>

namespace hone::test {

/// The bytes of each file by its name. A folder inside has none.
[[nodiscard]] inline QMap<QString, QByteArray> folderContents(const QDir& folder) {
    QMap<QString, QByteArray> contents;
    for (const QString& name : folder.entryList(QDir::AllEntries | QDir::NoDotAndDotDot)) {
        QFile file(folder.filePath(name));
        contents[name] = file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
    }
    return contents;
}

} // namespace hone::test
