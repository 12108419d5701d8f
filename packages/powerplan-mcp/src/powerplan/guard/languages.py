"""How each language names, groups and skips its tests."""

from __future__ import annotations

from typing import NamedTuple

_NEVER = r"(?!)"
_QUOTED = r'"(?:\\.|[^"\\\n])*"'
_SINGLE_QUOTED = r"'(?:\\.|[^'\\\n])*'"
_TRIPLE_QUOTED = "|".join(rf"{quotes}(?:\\.|[^\\])*?(?:{quotes}|\Z)" for quotes in ('"' * 3, "'" * 3))
_CHARACTER = r"'(?:\\[^'\n]{1,9}|\\'|[^'\\\n])'"
_SLASH_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_TEST_FOLDER = r"(?:^|/)(?:tests?|specs?|__tests__|e2e)/"
_ARGUMENTS = r"\((?:[^()]|" * 4 + r"\([^()]*\)" + r")*\)" * 4
"""With brackets five deep."""


class Language(NamedTuple):
    """Regular expressions. Those from `test` on see neither comments nor the insides of strings."""

    test_file: str
    """The paths that are tests by their name alone."""
    may_hold_tests: str
    """Other paths in which a runner would find tests."""
    comment: str
    string: str
    test: str = _NEVER
    """The start of a test, with its `name`."""
    block: str = _NEVER
    """The start of a group of tests, or of a `helper` that they may call."""
    skip: str = _NEVER
    """It applies to the test or the block that it is in, else to the file."""
    focus: str = _NEVER
    """It skips all the file's other tests."""


PYTHON = Language(
    test_file=r"(?:^|/)(?:test_[^/]*|[^/]*_tests?|tests?)\.py$",
    may_hold_tests=r"(?:^|/)test[^/]*\.py$",
    comment=rf"#[^\n]*|^[ \t]*(?:{_TRIPLE_QUOTED})",  # A docstring is one too.
    string=f"{_TRIPLE_QUOTED}|{_QUOTED}|{_SINGLE_QUOTED}",
    test=r"^[ \t]*(?:async )?def (?P<name>test\w*)",
    block=(
        r"^[ \t]*class \w+|^[ \t]*(?:async )?def (?P<helper>(?!test)\w+)"
        r"|^(?P<alias>(?!pytestmark|__)\w+) *="
    ),
    skip=(
        r"\b(?:mark|pytest|unittest)\.(?:skip\w*|xfail|importorskip|expectedFailure)\b"
        r"|@(?:skip\w*|xfail|expectedFailure)\b|\bskipTest\(|\braise [\w.]*SkipTest\b|\b__test__ *= *False"
        r"|^[ \t]*class (?!Test|\w*(?:Mixin|Base))\w+:|^(?:sys\.)?exit\(0?\)"
    ),
)
JAVASCRIPT = Language(
    test_file=r"(?:^|[/._-])(?:test|spec|cy)\.\w+$|(?:^|/)test[-_][^/]*$",
    may_hold_tests=_TEST_FOLDER,
    comment=_SLASH_COMMENT,
    string=rf"{_QUOTED}|{_SINGLE_QUOTED}|`(?:\\.|[^`\\])*`",
    test=(
        r"(?<![\w.$])(?:[xf]?it|x?test|specify|Deno\.test)"
        rf"(?:\.(?!describe|step|use|extend|before|after)\w+(?:{_ARGUMENTS}|`_*`)?)*"
        r"\(\s*(?P<name>([\"'`])_*\2)(?=\s*[,)+])"
    ),
    block=r"(?<![\w.$])(?:[xf]?describe|x?context|suite|test\.describe)[.(]|\bfunction (?P<helper>\w+)",
    skip=(
        r"\b(?:it|test|describe|context|suite|this|t|ctx)(?:\.\w+){0,3}"
        r"\.(?:skip|skipIf|runIf|todo|fixme|fails|failing)\b|(?<![\w.$])x(?:it|test|describe|context)[.(]"
        r"|[\"'`], *\{[^{}\n]*\b(?:skip|todo) *: *(?!false)\S|^process\.exit\(0?\)"
    ),
    focus=r"\b(?:it|test|describe|context|suite)(?:\.\w+)*\.only\b|(?<![\w.$])f(?:it|describe)\([\"'`]",
)
GO = Language(
    test_file=r"(?:^|/)[^/_.][^/]*_test\.go$",
    may_hold_tests=_NEVER,
    comment=rf"(?!//go:build|// \+build)(?:{_SLASH_COMMENT})",
    string=rf"{_QUOTED}|{_CHARACTER}|`[^`]*`",
    test=r"^func (?:\([^()\n]*\) )?(?P<name>(?:Test|Fuzz|Example)(?![a-z]|Main\b)\w*)",
    block=r"^func (?:\([^()\n]*\) )?(?P<helper>(?!Test|Fuzz|Example)\w+)",
    skip=r"(?:\b[tf]|\btb|\.T\(\))\.Skip(?:f|Now)?\(|^//go:build",
)
RUST = Language(
    test_file=_NEVER,
    may_hold_tests=r"\.rs$",
    comment=_SLASH_COMMENT,
    string=rf'\br(?P<hashes>#*)".*?(?:"(?P=hashes)|\Z)|"(?:\\.|[^"\\])*"|{_CHARACTER}',
    test=(
        r"#\[(?:\w+::)*(?:\w*test|test_case)\b[^\]]*\](?:\s*#\[[^\]]*\]){0,200}"
        r"\s*(?:pub\S* )?(?:async )?fn (?P<name>\w+)"
    ),
    block=r"^[ \t]*(?:#\[[^\]\n]*\] *)*(?:pub\S* )?mod \w+",
    skip=(
        r"#\[(?:ignore|should_panic)\b|#\[cfg_attr\([^\]]*\bignore\b"
        r"|#!?\[cfg\((?:any\(\)|FALSE|false|not\(test\))\)"
    ),
)
JAVA = Language(
    test_file=_NEVER,
    may_hold_tests=r"[Tt]est|IT\.\w+$",
    comment=_SLASH_COMMENT,
    string=rf'""".*?(?:"""|\Z)|{_QUOTED}|{_CHARACTER}',
    test=(
        r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"
        r".{0,2000}?\b(?:void|fun|Stream<\w+>) (?P<name>\w+|`[^`\n]+`)"
    ),
    block=r"^[ \t]*(?:@?\w+ )*class \w+|^[ \t]*(?:private|static) [\w<>\[\] ]*?(?P<helper>\w+)\(",
    skip=(
        r"@(?:[\w.]+\.)?(?:Disabled\w*|Enabled(?:If|On|For)\w*|Ignore)\b"
        r"|\bassume[A-Z]\w*\(|@Test\([^()]*enabled *= *false"
    ),
)
SHELL = Language(
    test_file=r"(?:^|/)(?:test[-_][^/]*|[^/]*[-_.](?:test|spec)\.\w+)$|\.bats$|(?:^|/)(?:tests?|t)/[^/]*$",
    may_hold_tests=_TEST_FOLDER,
    comment=r"(?<!\S)#[^\n]*",
    string=rf"{_QUOTED}|'[^'\n]*'",
    test=r"^(?:@test +|function +|(?=test\w* *\(\)))(?P<name>([\"'])_*\2|test\w*)",
    block=r"^(?:function +)?(?P<helper>(?!test)\w+) *\(\)",
    skip=r"^[ \t]*(?:skip|startSkipping|exit 77)\b|^exit(?: 0)?[ \t]*(?:;|$)(?=\s*\S)|\|\| *true\s*\Z",
)
OTHER = Language(
    test_file=r"(?:^|/)test_[^/]*$|(?:_test|_spec|[a-z]Tests?)\.\w+$",
    may_hold_tests=_NEVER,
    comment=_NEVER,
    string=_NEVER,
)
"""Of these, only the loss of a whole file is seen."""

_BY_SUFFIX = {
    suffix: language
    for language, suffixes in (
        (PYTHON, "py"),
        (JAVASCRIPT, "js jsx mjs cjs ts tsx mts cts"),
        (GO, "go"),
        (RUST, "rs"),
        (JAVA, "java kt"),
        (SHELL, "sh bash bats zsh"),
        (OTHER, "c cc cpp cs dart exs lua php rb scala swift"),
    )
    for suffix in suffixes.split()
}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path.rpartition(".")[2]) if "." in path else None
