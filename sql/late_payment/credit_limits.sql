-- Every version of each customer's credit limit. Limits are backdated, so a version is known when it is recorded,
-- not when it takes effect. `revised` adds superseded_at: the day that the next version was recorded.
{{ source(
    key="customer_id",
    event_time="effective_date",
    known_at="recorded_date",
    facts=["credit_limit"],
    revised=True,
) }}
select * from {{ seed("credit_limits") }}
