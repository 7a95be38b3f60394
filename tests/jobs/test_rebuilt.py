"""--resume joins nothing of two builds."""
from marking import Marking

MAIN = "#include <stdlib.h>\nint work(void);\nint main(int n, char **w) { return work() + (*w[1] == 'b' && !getenv(\"MENDED\")); }\n"


class Rebuilt(Marking):
    def library(self):
        self.compile("cc", "-shared", "-fPIC", self.write("work.c", "int work(void) { return 0; }\n"), "-o", "libwork.so")

    def program(self):
        self.compile("cc", self.write("main.c", MAIN), "-L.", "-lwork", f"-Wl,-rpath,{self.directory}", "-o", "app")

    def test_a_program_or_its_library(self):
        self.library()
        self.program()
        for rebuild, name, command in ((self.program, "./app", "-- ./app"), (self.library, "libwork.so", "-- env ./app"),
                                       (self.program, "./app", "--vary p=app -- ./{p}")):
            with self.subTest(command):
                sweep = ["--vary", "v=a,b", *command.split(), "{v}"]
                self.perfkin("sweep", *sweep, status=1)
                rebuild()
                self.assertIn(f"{name} has changed since job", self.refused("sweep", "--resume", *sweep))

    def test_output_files_may_change_and_a_fresh_start_is_resumed(self):
        self.library()
        self.program()
        sweep = ["--vary", "v=a,b", "--", "./app", "{v}", self.write("log", "")]
        self.perfkin("sweep", *sweep, status=1)
        self.program()
        self.perfkin("sweep", *sweep, status=1)
        self.write("log", "more")
        self.assertIn("1 of 2 runs are done", self.perfkin("sweep", "--resume", *sweep, env={"MENDED": "1"}).stderr)
