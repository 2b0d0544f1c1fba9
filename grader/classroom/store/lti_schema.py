"""The tables of LTI 1.3. A `body` is the JSON of the type that its comment names."""

LTI_TABLES = (
    """CREATE TABLE lti_keys (
        id INTEGER PRIMARY KEY,
        body BLOB NOT NULL -- KeyPair
    )""",
    """CREATE TABLE lti_invitations (
        token TEXT PRIMARY KEY,
        body BLOB NOT NULL -- Invitation
    )""",
    """CREATE TABLE lti_platforms (
        key TEXT PRIMARY KEY,
        body BLOB NOT NULL -- Platform
    )""",
    """CREATE TABLE lti_courses (
        key TEXT PRIMARY KEY,
        body BLOB NOT NULL -- LmsCourse
    )""",
    """CREATE TABLE lti_members (
        course_key TEXT REFERENCES lti_courses,
        user_id TEXT,
        body BLOB NOT NULL, -- Member
        PRIMARY KEY (course_key, user_id)
    )""",
    """CREATE TABLE lti_deliveries (
        line_item_url TEXT,
        user_id TEXT,
        body BLOB NOT NULL, -- Delivery
        PRIMARY KEY (line_item_url, user_id)
    )""",
)
