"""The ledger's tables."""

from collections.abc import Collection

from round_manager.workspace.database import Database

FORMAT = 3

PHOTO = "photo TEXT NOT NULL REFERENCES photos ON DELETE CASCADE"
ROUND = "round INTEGER NOT NULL REFERENCES rounds"
SERIAL = "INTEGER PRIMARY KEY AUTOINCREMENT"
TABLES = {
    "settings": "json TEXT NOT NULL",
    # The catalogue.
    "photos": """id TEXT PRIMARY KEY, name TEXT NOT NULL, width INTEGER NOT NULL,
        height INTEGER NOT NULL, thumbnail BLOB NOT NULL""",
    "paths": f"folded TEXT PRIMARY KEY, name TEXT NOT NULL, {PHOTO}",
    "details": f"""{PHOTO} PRIMARY KEY, patient TEXT, wound TEXT, species TEXT, date TEXT,
        pixels_per_cm REAL, day NUMERIC, "group" TEXT, other TEXT NOT NULL DEFAULT '{{}}'""",
    "scales": f"{PHOTO} PRIMARY KEY, reference TEXT NOT NULL, found TEXT",
    "removed": "photo TEXT PRIMARY KEY, purged INTEGER NOT NULL, erased INTEGER NOT NULL",
    # The history.
    "rounds": """number INTEGER PRIMARY KEY, model TEXT NOT NULL, opened_at TEXT NOT NULL,
        fallback INTEGER, trained_on TEXT NOT NULL, training INTEGER NOT NULL,
        validation INTEGER NOT NULL, scored INTEGER NOT NULL, figures TEXT NOT NULL,
        note TEXT NOT NULL""",
    "labels": f"""id {SERIAL}, {PHOTO}, digest TEXT NOT NULL, method TEXT NOT NULL, author TEXT,
        model TEXT, content BLOB NOT NULL""",
    "proposals": f"""id {SERIAL}, {PHOTO}, {ROUND}, kind TEXT NOT NULL, label INTEGER, model TEXT,
        score REAL NOT NULL, judge TEXT""",
    "verdicts": f"""id {SERIAL}, {PHOTO}, {ROUND}, proposal INTEGER NOT NULL,
        reviewer TEXT NOT NULL, outcome TEXT NOT NULL, label INTEGER, at TEXT NOT NULL,
        seconds REAL NOT NULL, gestures TEXT NOT NULL, reason TEXT""",
    "decisions": f"""id {SERIAL}, {PHOTO}, {ROUND}, kind TEXT NOT NULL, at TEXT NOT NULL,
        reason TEXT, verdict INTEGER""",
    "scalings": f"""id {SERIAL}, {PHOTO}, reviewer TEXT NOT NULL, at TEXT NOT NULL,
        content TEXT NOT NULL""",
    # An index of where each photo stands, which follows from its history.
    "standings": f"""revision {SERIAL}, {PHOTO} UNIQUE, state TEXT NOT NULL, waiting INTEGER,
        due_after INTEGER""",
    # What Label Studio held when it was last read.
    "projects": """id INTEGER PRIMARY KEY, created_at TEXT NOT NULL, round INTEGER NOT NULL,
        collected_to TEXT, published_to INTEGER NOT NULL""",
    "tasks": """id INTEGER NOT NULL, created_at TEXT NOT NULL, project INTEGER, photo TEXT,
        proposal INTEGER, upload INTEGER, file TEXT, doubtful INTEGER NOT NULL,
        predicted INTEGER NOT NULL, places INTEGER NOT NULL, closed INTEGER NOT NULL,
        annotations TEXT NOT NULL, PRIMARY KEY (id, created_at)""",
    "sources": """task INTEGER PRIMARY KEY, project INTEGER NOT NULL, photo TEXT NOT NULL,
        stamp TEXT NOT NULL, created_at TEXT""",
}
HISTORY = ("labels", "proposals", "verdicts", "decisions", "scalings")
INDEXES = (
    *((table, "photo") for table in ("paths", "tasks", *HISTORY)),
    ("standings", "due_after"),
    ("standings", "state"),
    ("standings", "waiting"),
    ("tasks", "project"),
)


def create_tables(database: Database, tables: Collection[str] = TABLES) -> None:
    """Make the current format. Its history can only be added to, unless a photo is erased."""
    refuse = "BEGIN SELECT RAISE(ABORT, 'the history is only added to'); END"
    kept = "WHEN EXISTS (SELECT 1 FROM photos WHERE id = OLD.photo)"
    for table in tables:
        database.execute(f"CREATE TABLE {table} ({TABLES[table]})")
        for column in (column for indexed, column in INDEXES if indexed == table):
            database.execute(f"CREATE INDEX {table}_by_{column} ON {table} ({column})")
        if table in ("rounds", *HISTORY):
            database.execute(f"CREATE TRIGGER {table}_fixed BEFORE UPDATE ON {table} {refuse}")
        if table in HISTORY:
            trigger = f"{table}_kept BEFORE DELETE ON {table}"
            database.execute(f"CREATE TRIGGER {trigger} {kept} {refuse}")
    database.execute(f"PRAGMA user_version = {FORMAT}")
