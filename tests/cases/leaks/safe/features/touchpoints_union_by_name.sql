-- why: Each branch is bounded by its own clock before the union.
{{ feature(entity="customer_id") }}
with touches as (
    select s.customer_id, s.as_of, 'invoice' as kind, i.issued_at as touched_at
    from {{ spine() }} s join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    union all by name
    select 'ticket' as kind, t.opened_on::timestamp as touched_at, s.customer_id, s.as_of
    from {{ spine() }} s join {{ ref("tickets") }} t on t.customer_id = s.customer_id and t.opened_on < s.as_of::date
    union all by name
    select s.as_of, s.customer_id, e.event_type as kind, e.occurred_at as touched_at
    from {{ spine() }} s join {{ ref("events") }} e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
)
select
    customer_id,
    as_of,
    last(kind order by touched_at, kind) as last_touch,
    first(kind order by touched_at, kind) as first_touch,
    count(distinct date_trunc('week', touched_at)) as weeks_touched
from touches
group by all
