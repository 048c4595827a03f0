-- Support cases. `inclusive` says that a case is known at the very instant it opens, when its first stage starts.
{{ source(key="case_id", event_time="opened_at", facts=["product", "priority"], inclusive=True) }}
select * from {{ seed("cases") }}
