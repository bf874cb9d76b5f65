#include "db/schema.h"

namespace hone {
namespace {

constexpr const char* format1 = R"sql(
CREATE TABLE workloads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash TEXT NOT NULL, -- structural; different workloads may share one
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    canonical_text TEXT NOT NULL,
    flops REAL NOT NULL,
    bytes REAL NOT NULL);
CREATE INDEX workloads_by_hash ON workloads (hash);

CREATE TABLE parameters (
    workload INTEGER NOT NULL REFERENCES workloads,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (workload, position)) WITHOUT ROWID;

CREATE TABLE targets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    json TEXT NOT NULL,
    roof_json TEXT);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workload INTEGER NOT NULL REFERENCES workloads,
    target INTEGER NOT NULL REFERENCES targets,
    options_json TEXT NOT NULL,
    seed INTEGER NOT NULL, -- the bits of an unsigned number
    state TEXT NOT NULL, -- 'running' holds only while the process lives
    process TEXT NOT NULL,
    end_reason TEXT NOT NULL DEFAULT '',
    start_time INTEGER NOT NULL, -- Unix time
    wall_seconds REAL NOT NULL DEFAULT 0,
    UNIQUE (workload, target, id));

CREATE TABLE trials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL,
    workload INTEGER NOT NULL,
    target INTEGER NOT NULL,
    trace_hash INTEGER NOT NULL, -- of the knob names and decisions
    status TEXT NOT NULL,
    message TEXT NOT NULL,
    seconds REAL,
    retiming INTEGER, -- the latest one that it took part in; they count from 1 in each task
    retimed_seconds REAL,
    retimed_low REAL,
    retimed_high REAL,
    reported_seconds REAL AS ( -- NULL for a trial that cannot win
        CASE WHEN status = 'ok' AND coalesce(retimed_seconds, seconds) > 0
                  AND coalesce(retimed_seconds, seconds) < 9e999
             THEN coalesce(retimed_seconds, seconds) END),
    estimate REAL,
    tolerance REAL NOT NULL,
    generator_version INTEGER NOT NULL,
    code_hash TEXT NOT NULL,
    parent INTEGER REFERENCES trials,
    note TEXT NOT NULL,
    elapsed_seconds REAL NOT NULL,
    samples BLOB, -- seconds, as little-endian f64
    FOREIGN KEY (workload, target, run) REFERENCES runs (workload, target, id));
CREATE INDEX trials_by_run ON trials (run, reported_seconds);
CREATE INDEX trials_by_time ON trials (workload, target, reported_seconds);
CREATE INDEX trials_by_trace ON trials (workload, target, trace_hash);
CREATE INDEX trials_by_retiming ON trials (workload, target, retiming) WHERE retiming IS NOT NULL;

CREATE TABLE knobs ( -- each distinct knob once
    id INTEGER PRIMARY KEY,
    hash INTEGER NOT NULL, -- of json
    name TEXT NOT NULL,
    json TEXT NOT NULL);
CREATE INDEX knobs_by_hash ON knobs (hash);

CREATE TABLE decisions (
    trial INTEGER NOT NULL REFERENCES trials,
    position INTEGER NOT NULL,
    knob INTEGER NOT NULL REFERENCES knobs,
    decision TEXT NOT NULL,
    PRIMARY KEY (trial, position)) WITHOUT ROWID;

CREATE TABLE measurements (
    workload INTEGER NOT NULL REFERENCES workloads,
    target INTEGER NOT NULL REFERENCES targets,
    code_hash TEXT NOT NULL,
    seconds REAL NOT NULL,
    samples BLOB,
    PRIMARY KEY (workload, target, code_hash));
)sql";

} // namespace

const Migrations& schemaMigrations() {
    static const Migrations migrations{format1};
    return migrations;
}

} // namespace hone
