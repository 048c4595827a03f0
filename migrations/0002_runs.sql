-- One evaluation of one model for one label. `record` has its dates, prevalence, metrics and baseline, as JSON.
create table runs (
    number integer primary key,
    dataset text not null,
    label text not null,
    snapshot_id text not null references snapshots (id),
    model_version text not null,
    feature_version text not null,
    record text not null
);

create table backtests (
    number integer primary key,
    snapshot_id text not null references snapshots (id),
    label text not null,
    record text not null
);

-- Each time that a model was measured against a label, and on which days. A backtest has no run.
create table looks (
    label text not null,
    run integer references runs (number),
    model_version text not null,
    first_day text not null,
    last_day text not null,
    looked_at text not null
);

-- The last of a dataset's label that is not 'withheld' tells which model is in service.
create table decisions (
    number integer primary key,
    run integer not null references runs (number),
    verdict text not null check (verdict in ('promoted', 'withheld', 'retired')),
    reasons text not null,
    decided_at text not null
);
