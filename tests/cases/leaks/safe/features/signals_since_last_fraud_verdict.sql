-- why: The last verdict and the signals after it are each bounded by as_of.
{{ feature(entity="customer_id") }}
with verdicts as (
    select s.customer_id, s.as_of, max(e.reviewed_at) as flagged_at
    from {{ spine() }} s
    left join {{ ref("events") }} e
        on e.customer_id = s.customer_id and e.is_fraud = true and e.loaded_at < s.as_of and e.reviewed_at < s.as_of
    group by 1, 2
),
signals as (
    select customer_id, loaded_at as seen_at, 'event:' || event_type as signal from {{ ref("events") }}
    union
    select customer_id, disputed_at, 'dispute:' || dispute_reason from {{ ref("invoices") }} where disputed_at is not null
    union
    select customer_id, opened_on + interval 1 day, 'ticket:' || priority from {{ ref("tickets") }}
)
select
    v.customer_id, v.as_of,
    count(g.signal) as signals_since_flag,
    count(distinct split_part(g.signal, ':', 1)) as signal_families,
    bool_or(regexp_matches(g.signal, '^dispute:(price|duplicate)$')) as billing_dispute_since_flag
from verdicts v
left join signals g
    on g.customer_id = v.customer_id
    and g.seen_at > coalesce(v.flagged_at, timestamp '1970-01-01')
    and g.seen_at < v.as_of
group by 1, 2
