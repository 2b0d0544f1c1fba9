-- A store as format 1 wrote it. Every later version must open it.
PRAGMA application_id = 1413960260;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE adjustments (
        exercise TEXT,
        student TEXT REFERENCES students,
        body BLOB NOT NULL, -- Adjustments
        PRIMARY KEY (exercise, student)
    );
INSERT INTO "adjustments" VALUES('lab','mara',CAST('{"extension":"2026-10-05T15:59:59Z","overrides":[{"task":"second","score":35.0,"reason":"r","comment":"c"}]}' AS BLOB));
INSERT INTO "adjustments" VALUES('lab','李伟',CAST('{"days_late":1}' AS BLOB));
CREATE TABLE attempts ( -- From the web page.
        id INTEGER PRIMARY KEY,
        exercise TEXT NOT NULL,
        student TEXT NOT NULL REFERENCES students,
        fingerprint TEXT REFERENCES verdicts (fingerprint), -- NULL until it is graded.
        counts INTEGER NOT NULL, -- From when it is graded until its student is forgotten.
        body BLOB NOT NULL -- Submission
    );
INSERT INTO "attempts" VALUES(1,'lab','李伟','score 100',1,CAST('{"student":"李伟","name":"","file_name":"lab.py","source":"x = 1\n","problem":{"en":"","zh":""},"submitted_at":"2026-10-04T15:59:59Z","flagged_late":false,"ids":{}}' AS BLOB));
INSERT INTO "attempts" VALUES(2,'lab','李伟',NULL,0,CAST('{"student":"李伟","name":"","file_name":"lab.py","source":"waiting","problem":{"en":"","zh":""},"submitted_at":"2026-10-04T15:59:59Z","flagged_late":false,"ids":{}}' AS BLOB));
CREATE TABLE deadlines (exercise TEXT PRIMARY KEY, body BLOB NOT NULL /* Deadline */);
INSERT INTO "deadlines" VALUES('lab',CAST('{"due":"2026-10-04T15:59:59Z","zone":"Asia/Shanghai","daily_penalty":0.1,"max_penalty":0.5}' AS BLOB));
CREATE TABLE drafts (
        exercise TEXT, student TEXT, source TEXT NOT NULL, PRIMARY KEY (exercise, student)
    );
INSERT INTO "drafts" VALUES('lab','李伟','draft');
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "secrets" VALUES('teacher','not-a-real-secret');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('language','zh');
CREATE TABLE students (student TEXT PRIMARY KEY, spelling TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "students" VALUES('bo','bo');
INSERT INTO "students" VALUES('mara','Mara');
INSERT INTO "students" VALUES('李伟','李伟');
CREATE TABLE submissions ( -- From folders and downloads, with their history.
        id INTEGER PRIMARY KEY,
        exercise TEXT NOT NULL,
        student TEXT NOT NULL REFERENCES students,
        is_current INTEGER NOT NULL,
        recorded_at TEXT NOT NULL,
        fingerprint TEXT NOT NULL REFERENCES verdicts (fingerprint),
        body BLOB NOT NULL -- Submission
    );
INSERT INTO "submissions" VALUES(1,'lab','mara',0,'2027-01-05T17:53:20.215788+00:00','score 0',CAST('{"student":"Mara","name":"","file_name":"lab.py","source":"old","problem":{"en":"","zh":""},"submitted_at":null,"flagged_late":false,"ids":{}}' AS BLOB));
INSERT INTO "submissions" VALUES(2,'lab','bo',1,'2027-01-05T17:53:20.215845+00:00','score 0',CAST('{"student":"bo","name":"","file_name":"","source":null,"problem":{"en":"No submission was found.","zh":""},"submitted_at":null,"flagged_late":false,"ids":{}}' AS BLOB));
INSERT INTO "submissions" VALUES(3,'lab','mara',1,'2027-01-05T17:53:20.216558+00:00','rich',CAST('{"student":"Mara","name":"Mara Quill","file_name":"lab.py","source":"x = 1\n","problem":{"en":"","zh":""},"submitted_at":"2026-10-06T08:00:00","flagged_late":false,"ids":{"username":"mquill"}}' AS BLOB));
CREATE TABLE verdicts (
        fingerprint TEXT PRIMARY KEY,
        score REAL NOT NULL,
        body BLOB NOT NULL -- Verdict
    );
INSERT INTO "verdicts" VALUES('rich',75.0,CAST('{"tasks":[{"name":"first","status":"passed","score":50,"max_score":50,"hint":{"en":"","zh":""}},{"name":"second","status":"partial","score":25,"max_score":50,"hint":{"en":"hint","zh":"提示"},"causes":[{"name":"slip","title":{"en":"A slip","zh":""}}],"line":3,"span":[1,4],"printed":"1\n","cases":[{"name":{"en":"case","zh":""},"passed":false,"expected":"1","received":"2"}],"pictures":[{"type":"heatmap","title":{"en":"map","zh":""},"rows":["=x."]},{"type":"side-by-side","title":{"en":"steps","zh":""},"expected":["a"],"received":["b"],"first_difference":0}]}],"device":"cpu","hidden_cases":true}' AS BLOB));
INSERT INTO "verdicts" VALUES('score 0',0.0,CAST('{"tasks":[{"name":"first","status":"wrong","score":0,"max_score":50,"hint":{"en":"","zh":""}},{"name":"second","status":"wrong","score":0,"max_score":50,"hint":{"en":"","zh":""}}],"device":"cpu","hidden_cases":true}' AS BLOB));
INSERT INTO "verdicts" VALUES('score 100',100.0,CAST('{"tasks":[{"name":"first","status":"passed","score":50,"max_score":50,"hint":{"en":"","zh":""}},{"name":"second","status":"passed","score":50,"max_score":50,"hint":{"en":"","zh":""}}],"device":"cpu","hidden_cases":true}' AS BLOB));
CREATE INDEX history ON submissions (student, exercise);
CREATE UNIQUE INDEX one_current ON submissions (student, exercise) WHERE is_current;
CREATE INDEX attempts_by_student ON attempts (student, exercise);
CREATE INDEX pending ON attempts (id) WHERE fingerprint IS NULL;
COMMIT;
