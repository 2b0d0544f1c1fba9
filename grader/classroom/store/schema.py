"""The store's tables. A `body` is the JSON of the type that its comment names.

Rows refer to an identity, which never changes. `students` is derived from the identities, and a
mark from the rows whose change is active, so that a join or an undo rewrites no stored work.
"""

from grader.classroom.store.lti_schema import LTI_TABLES

APPLICATION_ID = int.from_bytes(b"TGRD")
FORMAT = 2

# The tables that are the same in format 1.
UNCHANGED_TABLES = (
    """CREATE TABLE verdicts (
        fingerprint TEXT PRIMARY KEY,
        score REAL NOT NULL,
        body BLOB NOT NULL -- Verdict
    )""",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
)

FORMAT_2_TABLES = (
    """CREATE TABLE identities (
        id INTEGER PRIMARY KEY,
        student_id INTEGER,
        body BLOB NOT NULL UNIQUE -- Identity
    )""",
    "CREATE INDEX identities_by_student ON identities (student_id)",
    """CREATE TABLE students (
        id INTEGER PRIMARY KEY,
        folded_key TEXT NOT NULL UNIQUE,
        body BLOB NOT NULL -- Student
    )""",
    """CREATE TABLE changes ( -- The audit log.
        id INTEGER PRIMARY KEY,
        is_active INTEGER NOT NULL, -- 0 once it is undone.
        body BLOB NOT NULL -- Change
    )""",
    """CREATE TABLE adjustments ( -- For each kind, exercise, student and item, the latest applies.
        id INTEGER PRIMARY KEY,
        change_id INTEGER NOT NULL REFERENCES changes,
        kind TEXT NOT NULL,
        exercise TEXT NOT NULL,
        identity_id INTEGER REFERENCES identities,
        item TEXT NOT NULL,
        body BLOB -- NULL removes the value.
    )""",
    "CREATE INDEX adjustments_by_identity ON adjustments (identity_id, kind)",
    """CREATE VIEW active_adjustments AS
        SELECT adjustments.* FROM adjustments JOIN changes ON changes.id = change_id WHERE is_active
    """,
    """CREATE TABLE submissions ( -- From directories and downloads, with their history.
        id INTEGER PRIMARY KEY,
        exercise TEXT NOT NULL,
        identity_id INTEGER NOT NULL REFERENCES identities,
        fingerprint TEXT NOT NULL, -- It has no verdict if the grader failed on the file.
        body BLOB NOT NULL -- Submission
    )""",
    "CREATE INDEX submissions_by_identity ON submissions (identity_id, exercise)",
    "CREATE INDEX submissions_by_exercise ON submissions (exercise)",
    """CREATE TABLE receipts ( -- A run that read a submission.
        id INTEGER PRIMARY KEY,
        submission_id INTEGER NOT NULL REFERENCES submissions,
        change_id INTEGER NOT NULL REFERENCES changes,
        download TEXT NOT NULL,
        downloaded_at TEXT
    )""",
    "CREATE INDEX receipts_by_submission ON receipts (submission_id)",
    """CREATE TABLE attempts ( -- From the web page.
        id INTEGER PRIMARY KEY,
        exercise TEXT NOT NULL,
        identity_id INTEGER NOT NULL REFERENCES identities,
        submitted_at TEXT NOT NULL,
        fingerprint TEXT REFERENCES verdicts (fingerprint), -- NULL until it is graded.
        body BLOB NOT NULL -- Submission
    )""",
    "CREATE INDEX attempts_by_identity ON attempts (identity_id, exercise)",
    "CREATE INDEX attempts_by_exercise ON attempts (exercise)",
    "CREATE INDEX pending_attempts ON attempts (id) WHERE fingerprint IS NULL",
    """CREATE TABLE exclusions ( -- Forgotten or discarded work.
        change_id INTEGER NOT NULL REFERENCES changes,
        receipt_id INTEGER REFERENCES receipts,
        attempt_id INTEGER REFERENCES attempts
    )""",
    "CREATE INDEX exclusions_by_receipt ON exclusions (receipt_id)",
    "CREATE INDEX exclusions_by_attempt ON exclusions (attempt_id)",
    """CREATE VIEW active_exclusions AS
        SELECT exclusions.* FROM exclusions JOIN changes ON changes.id = change_id WHERE is_active
    """,
    # CROSS JOIN and INDEXED BY fix the plan. SQLite would scan a whole exercise for each student.
    """CREATE VIEW counted_attempts AS
        SELECT attempts.*, student_id FROM identities
        CROSS JOIN attempts INDEXED BY attempts_by_identity ON identities.id = identity_id
        WHERE NOT EXISTS (SELECT 1 FROM active_exclusions WHERE attempt_id = attempts.id)
    """,
    """CREATE VIEW counted_submissions AS
        SELECT submissions.*, student_id, receipts.id AS receipt_id, download, downloaded_at
        FROM identities
        CROSS JOIN submissions INDEXED BY submissions_by_identity ON identities.id = identity_id
        CROSS JOIN receipts ON submissions.id = submission_id
        CROSS JOIN changes ON changes.id = change_id
        WHERE is_active
        AND NOT EXISTS (SELECT 1 FROM active_exclusions WHERE receipt_id = receipts.id)
    """,
    """CREATE TABLE drafts ( -- A student has several for one exercise only during a conflict.
        version INTEGER PRIMARY KEY AUTOINCREMENT,
        exercise TEXT NOT NULL,
        identity_id INTEGER NOT NULL REFERENCES identities,
        saved_at TEXT,
        source TEXT NOT NULL
    )""",
    "CREATE INDEX drafts_by_identity ON drafts (identity_id, exercise)",
    """CREATE TABLE links (
        digest BLOB PRIMARY KEY, -- Of the token.
        identity_id INTEGER NOT NULL REFERENCES identities,
        token TEXT NOT NULL
    )""",
    "CREATE INDEX links_by_identity ON links (identity_id)",
    """CREATE TABLE sessions (
        digest BLOB PRIMARY KEY, -- Of the token.
        identity_id INTEGER NOT NULL REFERENCES identities,
        role TEXT NOT NULL,
        expires_at REAL NOT NULL -- Unix time.
    )""",
    "CREATE TABLE revision (number INTEGER NOT NULL)",
    "INSERT INTO revision VALUES (0)",
    *LTI_TABLES,
)
