-- Format 2. Any change here needs an entry in UPGRADES, in formats.py. Times are Unix seconds.
-- Two processes may both find the file empty, so running this twice does no harm.

CREATE TABLE IF NOT EXISTS timeouts (role TEXT PRIMARY KEY, seconds REAL NOT NULL) WITHOUT ROWID;
INSERT OR IGNORE INTO timeouts VALUES ('worker', 15), ('reasoner', 15);

CREATE TABLE IF NOT EXISTS projects (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT UNIQUE,
    title TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'active' CHECK (status IN ('active', 'stopped', 'completed')),
    created_at REAL NOT NULL,
    revision INTEGER NOT NULL DEFAULT 1,
    reviewed_revision INTEGER NOT NULL DEFAULT 0,
    claim INTEGER,  -- the latest claim on the review
    bootstrap_enabled INTEGER NOT NULL DEFAULT 1  -- kept for clients; nothing here reads it
);

CREATE TABLE IF NOT EXISTS facts (
    project TEXT NOT NULL,
    number INTEGER NOT NULL,  -- origin is -1 and goal 0
    id TEXT NOT NULL,
    intent TEXT,
    session TEXT,
    created_at REAL NOT NULL,
    description TEXT NOT NULL,
    PRIMARY KEY (project, number)
);
CREATE INDEX IF NOT EXISTS facts_by_intent ON facts (project, intent, number);

CREATE TABLE IF NOT EXISTS intents (
    project TEXT NOT NULL,
    number INTEGER NOT NULL,
    id TEXT NOT NULL,
    sources TEXT NOT NULL,  -- fact ids, separated by spaces
    priority INTEGER NOT NULL,
    creator TEXT NOT NULL,
    created_at REAL NOT NULL,
    claim INTEGER,  -- the latest claim on it
    ending TEXT CHECK (ending IN ('concluded', 'dropped')),
    ended_at REAL,
    worker TEXT,  -- who had it when it ended
    result TEXT,  -- the fact that concluded it
    drop_reason TEXT,
    reopened_at REAL,
    description TEXT NOT NULL,
    PRIMARY KEY (project, number)
);
CREATE INDEX IF NOT EXISTS unfinished_intents ON intents (project, priority DESC, number)
    WHERE ending IS NULL;
CREATE INDEX IF NOT EXISTS dropped_intents ON intents (project) WHERE ending = 'dropped';

CREATE TABLE IF NOT EXISTS hints (
    project TEXT NOT NULL,
    number INTEGER NOT NULL,
    id TEXT NOT NULL,
    creator TEXT NOT NULL,
    created_at REAL NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (project, number)
);

CREATE TABLE IF NOT EXISTS reviews (
    project TEXT NOT NULL,
    worker TEXT NOT NULL,
    revision INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    finished_at REAL NOT NULL,
    description TEXT NOT NULL
);

-- A claim is live while `ending` is NULL and `expires_at` has not passed.
CREATE TABLE IF NOT EXISTS claims (
    number INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    digest TEXT,  -- SHA-256 of the credential; NULL when held by name alone
    role TEXT NOT NULL CHECK (role IN ('reasoner', 'worker')),
    worker TEXT NOT NULL,
    intent TEXT,
    revision INTEGER NOT NULL,
    trigger TEXT NOT NULL,
    lease REAL,  -- NULL: the role's timeout
    started_at REAL NOT NULL,
    heartbeat_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    ending TEXT CHECK (ending IN ('finished', 'released', 'revoked', 'lapsed'))
);
CREATE UNIQUE INDEX IF NOT EXISTS claims_by_digest ON claims (digest) WHERE digest IS NOT NULL;

CREATE TABLE IF NOT EXISTS receipts (
    project TEXT NOT NULL,  -- empty for a write to the store as a whole
    claim INTEGER NOT NULL,  -- 0 for the owner
    key TEXT NOT NULL,
    operation TEXT NOT NULL,
    arguments TEXT NOT NULL,  -- JSON
    result TEXT NOT NULL,  -- JSON
    PRIMARY KEY (project, claim, key)
);

CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    session TEXT,
    role TEXT,
    slot INTEGER,
    intent TEXT,
    tokens INTEGER NOT NULL,
    detail TEXT NOT NULL  -- JSON
);
CREATE INDEX IF NOT EXISTS events_by_session ON events (session);
CREATE INDEX IF NOT EXISTS events_by_intent ON events (intent);
