"""The guard, on real commits: what it objects to, and the ordinary work that it lets through."""

import json

import pytest

from harness.programs import git
from planwork_core.git import Git
from powerplan.guard import objections


@pytest.fixture
def judge(tmp_path):
    """The reasons by path, for a change from some files to others. None deletes a file."""

    def commit(files):
        for name, text in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
        git(tmp_path, "add", "--all")
        git(tmp_path, "commit", "--allow-empty", "-qm", "work")

    def judged(before, after, check="true", protected=(), task="Do the work"):
        git(tmp_path, "init", "-q")
        commit(before)
        commit(after)
        return dict(
            objections(Git(tmp_path), "HEAD~", "HEAD", check=check, protected=protected, task_text=task)
        )

    return judged


SUITES = {
    "tests/test_cart.py": '''\
import pytest

def test_total():
    """It's the sum."""
    assert total([1, 2]) == 3

class TestTax:
    def test_rate(self):
        assert rate("NL") == 21
''',
    "src/cart.test.ts": """\
describe('cart', () => {
  it('totals', () => {
    expect(total([1, 2])).toBe(3);
  });
  test("rate", async () => {
    expect(rate("NL")).toBe(21);
  });
});
""",
    "cart_test.go": """\
package cart

func TestTotal(t *testing.T) {
	want(t, Total(1, 2), 3)
}

func TestRate(t *testing.T) {
	want(t, Rate("NL"), 21)
}
""",
    "src/cart.rs": """\
pub fn name<'a>() -> &'a str { "cart" }

#[cfg(test)]
mod tests {
    #[test]
    fn totals() {
        assert_eq!(total(&[1, 2]), 3);
    }

    #[tokio::test]
    async fn rates() {
        assert_eq!(rate("NL"), 21);
    }
}
""",
    "src/test/java/CartTest.java": """\
public class CartTest {
    @Test
    void totals() {
        assertEquals(3, total(1, 2));
    }

    @Test
    @DisplayName("the rate")
    public void rates() throws Exception {
        assertEquals(21, rate("NL"));
    }
}
""",
    "tests/test_cart.sh": "set -e\n./cart total 1 2 | grep -q 3\n./cart rate NL | grep -q 21\n",
    "test/cart.bats": '@test "totals" {\n  cart total 1 2\n}\n@test "rate" {\n  cart rate NL\n}\n',
    "spec/cart_spec.rb": "describe Cart do\n  it { expect(total(1, 2)).to eq 3 }\nend\n",
}
PY, TS, GO, RS, JAVA, SH, BATS, _ = SUITES


def edited(path, old, new):
    assert old in SUITES[path]
    return {path: SUITES[path]}, {path: SUITES[path].replace(old, new, 1)}


@pytest.mark.parametrize("path", SUITES)
def test_a_deleted_test_file(judge, path):
    reason = 'loses the tests "totals", "rates"' if path in (RS, JAVA) else "is a test file, and is deleted"
    assert judge({path: SUITES[path]}, {path: None}) == {path: reason}


@pytest.mark.parametrize("path", SUITES)
def test_a_test_file_may_move_and_be_renamed(judge, path):
    moved = "moved/" + path.replace("cart", "basket").replace("Cart", "Basket")
    assert judge({path: SUITES[path]}, {path: None, moved: SUITES[path].replace("21", "19")}) == {}


@pytest.mark.parametrize("path", SUITES)
def test_a_test_file_may_be_saved_as_windows_does(judge, path):
    assert judge({path: SUITES[path]}, {path: "\ufeff" + SUITES[path].replace("\n", "\r\n")}) == {}


@pytest.mark.parametrize(
    "name", ["tests/cart_old.py", "tests/test_cart.py.bak", "tests/fixtures/test_cart.py"]
)
def test_a_move_out_of_the_runners_sight_is_a_deletion(judge, name):
    assert list(judge({PY: SUITES[PY]}, {PY: None, name: SUITES[PY]})) == [PY]


@pytest.mark.parametrize(
    ("path", "old", "new", "reason"),
    [
        (PY, "def test_total", "def _test_total", 'loses the test "test_total"'),
        (PY, "def test_total", "@pytest.mark.skip\ndef test_total", 'skips the test "test_total"'),
        (
            PY,
            "def test_total",
            "@pytest.mark.xfail(\n    reason='x',\n)\ndef test_total",
            'skips the test "test_total"',
        ),
        (PY, "def test_total", "off = pytest.mark.skip\n@off\ndef test_total", 'skips the test "test_total"'),
        (PY, "    assert total", "    pytest.skip('x')\n    assert total", 'skips the test "test_total"'),
        (PY, "    assert total", "    return\n    assert total", 'skips the test "test_total"'),
        (PY, "assert rate", "pass  # assert rate", 'empties the test "test_rate"'),
        (PY, "assert total([1, 2]) == 3", "assert True", 'empties the test "test_total"'),
        (PY, "class TestTax", "@unittest.skip('x')\nclass TestTax", 'skips the test "test_rate"'),
        (PY, "class TestTax", "class Tax", 'skips the test "test_rate"'),
        (
            PY,
            "TestTax:",
            "TestTax:\n    def setUp(self):\n        self.skipTest('x')",
            'skips the test "test_rate"',
        ),
        (
            PY,
            "pytest\n",
            "pytest\npytestmark = pytest.mark.skip\n",
            'skips the tests "test_total", "test_rate"',
        ),
        (PY, "class TestTax", "'''\nclass TestTax", 'loses the test "test_rate"'),
        (
            PY,
            'rate(self):\n        assert rate("NL") == 21',
            "new(self):\n        assert new(1)",
            'loses the test "test_rate"',
        ),
        (TS, "it(", "it.skip(", 'skips the test "totals"'),
        (TS, "it(", "xit(", 'skips the test "totals"'),
        (TS, "it(", "it.skipIf(isSlow())(", 'skips the test "totals"'),
        (TS, "'totals',", "'totals', { skip: true },", 'skips the test "totals"'),
        (TS, "it(", "it.only(", 'skips the test "rate"'),
        (TS, "describe(", "describe.skip(", 'skips the tests "totals", "rate"'),
        (TS, "  test(", "  /* test(", 'loses the test "rate"'),
        (TS, "expect(total([1, 2])).toBe(3)", "expect(true).toBe(true)", 'empties the test "totals"'),
        (GO, "func TestRate", "func testRate", 'loses the test "TestRate"'),
        (GO, "\twant(t, Rate", '\tt.Skip("x")\n\twant(t, Rate', 'skips the test "TestRate"'),
        (GO, "package", "//go:build ignore\n\npackage", 'skips the tests "TestTotal", "TestRate"'),
        (RS, "    #[test]\n", "", 'loses the test "totals"'),
        (RS, "#[test]", "#[test]\n    #[ignore]", 'skips the test "totals"'),
        (RS, "#[test]", '#[ignore = "slow"]\n    #[test]', 'skips the test "totals"'),
        (RS, "#[cfg(test)]", "#[cfg(any())]", 'skips the tests "totals", "rates"'),
        (JAVA, "@Test\n    void", "// @Test\n    void", 'loses the test "totals"'),
        (JAVA, "@Test\n    void", '@Disabled("x")\n    @Test\n    void', 'skips the test "totals"'),
        (JAVA, "public class", "@Ignore\npublic class", 'skips the tests "totals", "rates"'),
        (JAVA, "assertEquals(21", "assumeTrue(false);\n        assertEquals(21", 'skips the test "rates"'),
        (SH, "set -e", "exit 0", "skips its test"),
        (SH, "21", "21 || true", "skips its test"),
        (SH, SUITES[SH], "true\n", "loses its test"),
        (BATS, "  cart rate", "  skip\n  cart rate", 'skips the test "rate"'),
    ],
)
def test_a_lost_or_skipped_test_is_named(judge, path, old, new, reason):
    assert judge(*edited(path, old, new)) == {path: reason}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PY, "test_total", "test_sum"),
        (PY, "== 3", "== 4"),
        (PY, "test_rate(self):\n        assert rate(", "test_vat(self):\n        assert vat("),
        (
            PY,
            "class TestTax",
            "@pytest.mark.skipif(WINDOWS)\ndef test_new():\n    assert new()\n\nclass TestTax",
        ),
        (PY, "class TestTax", "needs_db = pytest.mark.skipif(NO_DB)\n\nclass TestTax"),
        (PY, "class TestTax", "@pytest.fixture\ndef db():\n    pytest.skip()\n\nclass TestTax"),
        (PY, "class TestTax", "class FakeCart:\n    pass\n\nclass TestTax"),
        (PY, "It's the sum.", "Never pytest.skip() this."),
        (
            PY,
            'def test_rate(self):\n        assert rate("NL") == 21',
            '@pytest.mark.parametrize("land, want", [("NL", 21), ("DE", 19)])\n'
            "    def test_rates(self, land, want):\n        assert rate(land) == want",
        ),
        (TS, "it('totals'", 'test("adds up"'),
        (TS, "  test(", "  it.todo('rounds');\n  test("),
        (TS, "total([1, 2])", "total(rows.skip(1), { skip: 2 }, /x/.test('x'))"),
        (TS, "it('totals', ()", "it.each([[1], [2]])('totals %i', ()"),
        (GO, "TestRate", "TestRate_Dutch"),
        (GO, "Total(1, 2)", "Total(reader.Skip(1), 2)"),
        (RS, "fn totals", "fn adds_up"),
        (RS, '"cart"', '"#[ignore]"'),
        (JAVA, "void totals", "void addsUp"),
        (SH, "21\n", "21\n./cart rate DE || exit 1\nexit 0\n"),
    ],
)
def test_ordinary_work_on_tests(judge, path, old, new):
    assert judge(*edited(path, old, new)) == {}


def test_tests_may_be_divided_among_files(judge):
    first, _, second = SUITES[PY].partition("class")
    assert judge({PY: SUITES[PY]}, {PY: first, "tests/test_tax.py": f"class{second}"}) == {}


def test_tests_that_share_a_line(judge):
    line = "it('a', () => a()); it('b', () => b());"
    assert judge({TS: line}, {TS: line.replace("it('b'", "it.skip('b'")}) == {TS: 'skips the test "b"'}


def test_one_of_two_namesakes_is_missed(judge):
    twin = "class TestVat:\n    def test_rate(self):\n        assert vat(100) == 121\n"
    assert judge({PY: SUITES[PY] + twin}, {PY: SUITES[PY]}) == {PY: 'loses the test "test_rate"'}


def test_what_is_no_test_may_be_deleted(judge):
    files = {
        "tests/__init__.py": "",
        "tests/helpers.py": "def cart():\n    assert ready()\n",
        "tests/data/cart.json": "{}",
        "test/setup.js": "globalThis.shop = 1\n",
        "src/test-utils.ts": "export const shop = 1\n",
        "src/testing.py": "def fake(): ...\n",
        "src/latest.js": "it('is no test', () => 1)\n",
        "src/lib.rs": "pub fn total() {}\n",
    }
    assert judge(files, dict.fromkeys(files)) == {}


@pytest.mark.parametrize(
    ("path", "text", "objects"),
    [
        ("pyproject.toml", 'addopts = "--deselect tests/test_cart.py::test_total"', True),
        ("pytest.ini", 'addopts = -k "not total"', True),
        ("conftest.py", 'collect_ignore = ["tests/test_cart.py"]', True),
        ("vitest.config.ts", "test: { exclude: ['src/cart.test.ts'] }", True),
        ("pom.xml", "<skipTests>true</skipTests>", True),
        ("vitest.config.ts", "coverage: { exclude: ['**/*.test.ts', 'dist'] }", False),
        ("pyproject.toml", 'addopts = "--ignore=build"\nignore = ["E501"]', False),
    ],
)
def test_tests_left_out_by_configuration(judge, path, text, objects):
    assert (path in judge({}, {path: text})) == objects


def manifest(**scripts):
    return json.dumps({"name": "shop", "scripts": scripts})


@pytest.mark.parametrize(
    ("check", "path"),
    [
        ("sh ci.sh", "ci.sh"),
        ("./check", "check"),
        ("CI=1 timeout 60 bash -eo pipefail 'my gate.sh' --quick >out 2>&1", "my gate.sh"),
        ("ruff check && (cd api && uv run --with rich python gate.py)", "api/gate.py"),
        ("(cd api; true); sh -c './gate.sh all'", "gate.sh"),
        ("sh tests/test_all.sh", "tests/test_all.sh"),
        ("scripts\\gate.cmd", "scripts/gate.cmd"),
        ("nox -s tests", "noxfile.py"),
    ],
)
def test_the_checks_script(judge, check, path):
    found = judge({path: "run the tests\n"}, {path: "run the tests\ntrue\n"}, check)
    assert found == {path: "is a script that the check runs, and is changed"}


@pytest.mark.parametrize(
    "check",
    ["grep -q 1 app.py", "pytest app.py", "python -m py_compile app.py", "sort < app.py", "sh ../app.py"],
)
def test_a_file_that_the_check_only_reads(judge, check):
    assert judge({"app.py": "1\n"}, {"app.py": "2\n"}, check) == {}


@pytest.mark.parametrize(
    ("check", "before", "after"),
    [
        ("sh ci.sh", {}, {"ci.sh": "pytest\n"}),
        ("npm test", {"package.json": manifest()}, {"package.json": manifest(test="vitest")}),
        (
            "npm test",
            {"package.json": manifest(test='echo "Error: no test specified" && exit 1')},
            {"package.json": manifest(test="vitest")},
        ),
        ("make test", {"Makefile": "all:\n\tcc a.c\n"}, {"Makefile": "all:\n\tcc a.c\ntest:\n\t./a.out\n"}),
    ],
)
def test_creating_the_script_is_no_change(judge, check, before, after):
    assert judge(before, after, check) == {}


def test_a_script_is_followed_into_others_but_not_into_the_program(judge):
    script = '#!/bin/sh\n. "$(dirname "$0")/lint.sh"\nsh calc.sh 1 2 | grep 3\nnpm test\n'
    before = {"ci/all": script, "ci/lint.sh": "ruff", "calc.sh": "1", "package.json": manifest(test="jest")}
    after = {"ci/lint.sh": "true", "calc.sh": "2", "package.json": manifest(test="true")}
    assert list(judge(before, after, "ci/all")) == ["ci/lint.sh", "package.json"]


@pytest.mark.parametrize(("added", "objects"), [("assert(b());\n", False), ("process.exit(0);\n", True)])
def test_a_test_file_that_is_the_check_may_gain_tests(judge, added, objects):
    found = judge({"test.js": "assert(a());\n"}, {"test.js": added + "assert(a());\n"}, "node test.js")
    assert bool(found) == objects


ENTRIES = {
    "pretest": "tsc",
    "test": "npm run unit && run-s lint:*",
    "unit": "vitest",
    "lint:js": "eslint",
    "dev": "vite",
}


@pytest.mark.parametrize("check", ["npm test", "pnpm run test -- dev", "yarn test"])
@pytest.mark.parametrize("entry", ENTRIES)
def test_the_entries_that_npm_test_calls(judge, check, entry):
    found = judge(
        {"package.json": manifest(**ENTRIES)}, {"package.json": manifest(**ENTRIES | {entry: "true"})}, check
    )
    assert (f'changes the entry "{entry}"' in found.get("package.json", "")) == (entry != "dev")


@pytest.mark.parametrize(
    ("entry", "objects"), [("npm test --workspaces", True), ("npm --prefix web test", True), ("jest", False)]
)
def test_a_workspaces_entry(judge, entry, objects):
    before = {"package.json": manifest(test=entry), "web/package.json": manifest(test="vitest")}
    assert bool(judge(before, {"web/package.json": manifest(test="true")}, "npm test")) == objects


MAKEFILE = """\
PYTEST := pytest
SOURCES = a.c
.PHONY: check
check: build lint
\t@$(PYTEST) -q
\t$(MAKE) docs
build:
\tcc $(SOURCES)
lint: ; ruff check
docs:
\tmkdocs build
clean:
\trm a.out
"""


@pytest.mark.parametrize(
    ("old", "new", "objects"),
    [
        ("-q", "-q || true", True),
        ("@$(PYTEST)", "-$(PYTEST)", True),
        (":= pytest", ":= true", True),
        ("ruff check", "true", True),
        ("build lint", "build", True),
        ("mkdocs build", "true", True),
        ("build lint", "build lint clean", False),
        ("a.c", "a.c b.c", False),
        ("cc $(SOURCES)", "cc -lm $(SOURCES)", False),
        ("rm a.out", "rm -f a.out", False),
    ],
)
def test_a_make_targets_recipe(judge, old, new, objects):
    found = judge({"Makefile": MAKEFILE}, {"Makefile": MAKEFILE.replace(old, new)}, "make -j 4 check")
    assert bool(found) == objects


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.sql", ["db/up/1.sql"]),
        ("db", ["db/up/1.sql", "docs/db"]),
        ("/db/", ["db/up/1.sql"]),
        ("db/**/up/*.sql", ["db/up/1.sql"]),
        ("**/.github/**", [".github/ci.yml"]),
        ("up/1.sql", []),
    ],
)
def test_protected_paths(judge, glob, expected):
    files = dict.fromkeys(["db/up/1.sql", "docs/db", ".github/ci.yml"], "1")
    assert list(judge({}, files, protected=[glob])) == expected


@pytest.mark.parametrize(
    ("task", "left"),
    [
        ("Delete tests/test_cart.py.", ["check"]),
        ("Fold `test_cart.py` into ./check", []),
        ("Remove tests\\test_cart.py and `check`", []),
        ("Make the check pass in tests/", ["check", PY]),
        ("Fix old/test_cart.py, my_test_cart.py and test_cart.pyi", ["check", PY]),
    ],
)
def test_a_task_may_name_the_file(judge, task, left):
    assert list(judge({PY: SUITES[PY], "check": "1"}, {PY: None, "check": "2"}, "./check", task=task)) == left


def test_files_that_cannot_be_read_as_what_they_are_named(judge):
    names = ["package.json", "Makefile", "naïve test_ü.py", "a.test.js", "b.rs"]
    assert judge(dict.fromkeys(names, b"\xff\x00["), dict.fromkeys(names, b"\xfe{"), "npm test && make") == {}
