"""How often `recall` finds an answer, beside SQLite's BM25, on the questions of two public FAQs.

Each question is a query, and any paragraph of its answer is a hit. The questions are not in the store.
Paragraphs of the other manual pages fill it up to 5,000. Debian's `perl-doc` and `python3.11-doc` have the
files; `--data` names the folder into which `dpkg -x` has put them.
"""

import re
import sqlite3

import taskman
from benchmarks.measuring import print_table
from harness.agent_files import clones, write

PASSAGES = 5000
LONGEST = 380
"""What `recall` shows whole."""
FAQS = {
    "Perl FAQ": ("perlfaq[1-9].pod", r"(?m)^=head2 (.*\?)$", "perl[g-z]*.pod"),
    "Python FAQ": ("faq/*.rst.txt", r"(?m)^(.*\?)\n-+$", "library/*.rst.txt"),
}


def paragraphs(text):
    prose = (" ".join(each.split()) for each in text.split("\n\n") if each[:1].isalpha())
    return [each.encode()[:LONGEST].decode(errors="ignore").strip() for each in prose if len(each) > 40]


def question_set(folder, faq_files, question, other_files):
    """The passages, and for each question those that answer it."""
    answers = {}
    for file in sorted(folder.rglob(faq_files)):
        parts = re.split(question, file.read_text(errors="replace"))[1:]
        answers |= {asked: paragraphs(text) for asked, text in zip(parts[::2], parts[1::2], strict=True)}
    others = (paragraphs(file.read_text(errors="replace")) for file in sorted(folder.rglob(other_files)))
    passages = dict.fromkeys(each for some in (*answers.values(), *others) for each in some)
    return sorted(list(passages)[:PASSAGES]), {asked: set(some) for asked, some in answers.items() if some}


def bm25_of(passages):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize = 'porter unicode61')")
    db.executemany("INSERT INTO notes VALUES (?)", ([each] for each in passages))

    def search(query):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", query))
        return [row[0] for row in db.execute("SELECT text FROM notes(?) ORDER BY rank LIMIT 10", [words])]

    return search


def recall_of(store):
    return lambda query: [each.text for each in taskman.recall(store, query, limit=10).passages]


def percent_found(search, answers):
    results = [(search(asked), wanted) for asked, wanted in answers.items()]
    hits = (sum(not wanted.isdisjoint(found[:count]) for found, wanted in results) for count in (3, 10))
    return [100 * count / len(results) for count in hits]


def quality(scratch, data):
    rows, stores = [], {}
    for name, files in FAQS.items():
        passages, answers = question_set(data, *files)
        if not answers:
            print(f"Not run: {data} lacks the {name}.")
            continue
        (store,) = clones(scratch / name, 1)
        write(store, "".join(f"- {each}\n" for each in passages), "notes.md")
        stores[name] = store, answers
        rows.append((f"{name}, {len(answers)} questions: BM25", *percent_found(bm25_of(passages), answers)))
        rows.append((f"{name}: recall", *percent_found(recall_of(store), answers)))
    for name, (store, answers) in stores.items():
        taskman.fetch_model(store)
        rows.append((f"{name}: recall with the model", *percent_found(recall_of(store), answers)))
    print_table(
        "Questions answered (target: BM25's, and 5 more at 3 with the model)", ("%", "at 3", "at 10"), rows
    )
