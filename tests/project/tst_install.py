"""Installs the build, moves what was installed and uses it there; makes and reads the .deb."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from checkout import BUILD, ROOT, run

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
# Presses Tab at the end of the line $3, given bash-completion as $1 and Hone's script as $2.
PRESS_TAB = """
source "$1"; source "$2"
COMP_LINE=$3 COMP_POINT=${#3}
read -ra COMP_WORDS <<<"${3//=/ = }"
[[ $3 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
"_${COMP_WORDS[0]/-/_}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


def options_of(help_text: str) -> set[str]:
    return set(re.findall(r"(?m)^  (?:-h, ?)?(--[a-z-]+)", help_text))


class Installed(unittest.TestCase):
    scratch: Path
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = Path(cls.enterClassContext(TemporaryDirectory()))
        run("cmake", "--install", BUILD, "--prefix", cls.scratch / "first prefix")
        cls.prefix = (cls.scratch / "first prefix").rename(cls.scratch / "moved here")

    def here(self, *command: str | Path) -> str:
        environment = {
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "HOME": str(self.scratch),
            "XDG_DATA_HOME": "",
            "XDG_DATA_DIRS": f"{self.prefix}/share:/usr/share",
        }
        return run(*command, folder=self.scratch, environment=environment)

    def need(self, *programs: str) -> None:
        if not all(map(shutil.which, programs)):
            self.skipTest(f"needs {' and '.join(programs)}")

    def manual(self, program: str) -> str:
        return (self.prefix / f"share/man/man1/{program}.1").read_text().replace("\\-", "-")

    def tab(self, line: str) -> list[str]:
        script = self.prefix / "share/bash-completion/completions" / line.split()[0]
        return self.here("bash", "-c", PRESS_TAB, "-", BASH_COMPLETION, script, line).split()

    def test_no_file_holds_a_path_of_the_build(self) -> None:
        for file in filter(Path.is_file, self.prefix.rglob("*")):
            contents = file.read_bytes()
            for folder in (ROOT, BUILD, self.scratch):
                self.assertFalse(os.fsencode(folder) + b"/" in contents, f"{file} names {folder}")

    def test_tunes_and_exports(self) -> None:
        task = ("matmul", "M=16", "N=16", "K=16")
        self.here("hone", "tune", *task, "--trials", "2")
        self.here("hone", "export", *task, "--out", "mm", "--name", "mm")
        self.here("cc", "mm/mm_check.c", "mm/libmm.a", "-pthread", "-o", "mm_check")
        self.here("./mm_check")

    def test_programs_and_manuals_give_one_version(self) -> None:
        version = re.findall(r"\(Hone VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
        for program in ("hone", "hone-gui"):
            self.assertIn(f"{program} {version}\n", self.here(program, "--version"))
            self.assertIn(f'"Hone {version}"', self.manual(program))

    def test_manuals_have_every_command_and_option(self) -> None:
        manual = self.manual("hone")
        common = options_of(self.here("hone", "--help"))
        commands = re.findall(r"(?m)^  ([a-z]+) ", self.here("hone", "--help"))
        self.assertEqual(re.findall(r"(?m)^\.SS (.*)", manual), commands)
        for command, section in zip(commands, manual.split("\n.SS ")[1:], strict=True):
            for option in options_of(self.here("hone", command, "--help")):
                self.assertIn(f"{option}\\fR", manual if option in common else section)
        for option in options_of(self.here("hone-gui", "--help")):
            self.assertIn(f"{option}\\fR", self.manual("hone-gui"))

    def test_manuals_are_sound_roff(self) -> None:
        self.need("groff")
        for page in self.prefix.glob("share/man/man1/*"):
            self.assertEqual(self.here("groff", "-man", "-ww", "-z", "-Tutf8", page), "")

    @unittest.skipUnless(BASH_COMPLETION.exists(), "needs bash-completion")
    def test_bash_completes(self) -> None:
        (self.scratch / "transposes.hone").touch()
        runtimes = json.loads(self.here("hone", "runtimes", "--json"))["runtimes"]
        for line, offers in {
            "hone tu": ["tune"],
            "hone --db tune ex": ["export", "explain"],
            "hone tune --pol": ["--policy"],
            "hone tune matmul --policy ra": ["random"],
            "hone tune matmul --policy=ra": ["random"],
            "hone tune --cold transposes": ["transposes.hone"],
            "hone tune softmax matmul M=4 ": ["M=", "N=", "K="],
            "hone tune matmul sof": ["softmax"],
            "hone tune --time ": [],
            "hone measure matmul --schedule=tr": ["transposes.hone"],
            "hone export --runtime ": [runtime["name"] for runtime in runtimes],
            "hone show 1 ": [],
            "hone-gui --tune mat": ["matmul"],
            "hone-gui -": sorted(options_of(self.here("hone-gui", "--help"))),
        }.items():
            with self.subTest(line):
                self.assertEqual(self.tab(line), offers)

    def test_desktop_files_are_valid(self) -> None:
        self.need("desktop-file-validate", "update-mime-database", "appstreamcli")
        share = self.prefix / "share"
        entry = share / "applications/hone-gui.desktop"
        self.assertEqual(self.here("desktop-file-validate", entry), "")
        keys = dict(re.findall(r"(\w+)=(.*)", entry.read_text()))
        self.assertTrue((share / f"icons/hicolor/scalable/apps/{keys['Icon']}.svg").is_file())
        self.assertTrue((self.prefix / "bin" / keys["Exec"].split()[0]).is_file())

        types = shutil.copytree(share / "mime", self.scratch / "types/mime")
        self.here("update-mime-database", types)
        known = (types / "types").read_text().split()
        self.assertEqual(sorted(keys["MimeType"].split(";")[:-1]), known)

        # Hone has no home page, for which the validator would fail.
        lenient = 'appstreamcli validate --no-net "$1" || true'
        report = self.here("sh", "-c", lenient, "-", *share.glob("metainfo/*"))
        self.assertIn("Validation", report)
        self.assertLessEqual(
            set(re.findall(r"(?m)^[EW]: \S+ (\S+)", report)), {"url-homepage-missing"}
        )


@unittest.skipUnless(Path("/etc/debian_version").exists(), "needs Debian")
class DebianPackage(unittest.TestCase):
    def test_keeps_to_usr_and_depends_on_what_it_links(self) -> None:
        scratch = Path(self.enterContext(TemporaryDirectory()))
        quick = ("-G", "DEB", "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none")
        run("cpack", "--config", BUILD / "CPackConfig.cmake", *quick, "-B", scratch)
        (package,) = scratch.glob("*.deb")
        run("dpkg-deb", "--extract", package, scratch / "files")
        self.assertEqual(os.listdir(scratch / "files"), ["usr"])

        depends = run("dpkg-deb", "--field", package, "Depends").replace(",", " ").split()
        linked = run("readelf", "--dynamic", *scratch.glob("files/usr/bin/*"))
        libraries = set(re.findall(r"NEEDED.*\[(lib.*)\]", linked))
        owners = run("dpkg-query", "--search", *(f"*/{library}" for library in libraries))
        self.assertGreater(len(libraries), 5)
        for library in libraries:
            names = re.findall(rf"(?m)^([^:]+):.*/{re.escape(library)}$", owners)
            self.assertTrue(set(names) & set(depends), f"nothing in Depends holds {library}")


if __name__ == "__main__":
    unittest.main()
