-- A snapshot's own manifest is the full record. This is the index by which snapshots are found.
create table snapshots (
    id text primary key,
    dataset text not null,
    created_at text not null,
    row_count integer not null,
    data_through text,
    manifest text not null
);

-- A row for every build, also one that found its snapshot already there. The last one names a dataset's current snapshot.
create table builds (
    number integer primary key,
    snapshot_id text not null references snapshots (id),
    built_at text not null
);
