-- One row. `version` is that of these tables, and `format` that of the records in them.
CREATE TABLE $schema.store (
    version integer NOT NULL,
    format bigint NOT NULL,
    id text NOT NULL,
    -- Where the blobs are, as JSON. It is set once, by `store init` or by the first write of a blob.
    blobs text
);

-- The collation "C" sorts names by their bytes, as every back end does.
CREATE TABLE $schema.queues (name text COLLATE "C" PRIMARY KEY);

-- Rows come and go all the time, so each table is vacuumed after a fixed number of changes, whatever its size.
CREATE TABLE $schema.messages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue text COLLATE "C" NOT NULL REFERENCES $schema.queues ON DELETE CASCADE,
    visible_at timestamptz NOT NULL,
    receipt text NOT NULL,
    deliveries integer NOT NULL DEFAULT 0,
    body bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500, autovacuum_vacuum_cost_delay = 0);
CREATE INDEX ON $schema.messages (queue, visible_at);

-- The free space in each page lets an update leave the index as it is.
CREATE TABLE $schema.records (
    part text COLLATE "C",
    key text COLLATE "C",
    etag text NOT NULL,
    value bytea NOT NULL,
    PRIMARY KEY (part, key)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, fillfactor = 70);

CREATE TABLE $schema.blobs (
    name text COLLATE "C" PRIMARY KEY,
    modified timestamptz NOT NULL,
    bytes bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);

-- Without compression, a write costs less and a read of a range fetches only that range.
ALTER TABLE $schema.messages ALTER body SET STORAGE EXTERNAL;
ALTER TABLE $schema.records ALTER value SET STORAGE EXTERNAL;
ALTER TABLE $schema.blobs ALTER bytes SET STORAGE EXTERNAL;
