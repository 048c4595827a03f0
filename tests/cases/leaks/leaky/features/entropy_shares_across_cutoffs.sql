-- why: The denominator adds up the customer's other spine rows, later ones included.
{{ feature(entity="customer_id") }}
with counts as (
    select sp.customer_id, sp.as_of, ev.event_type, count(*) as n
    from {{ spine() }} sp, {{ ref("events") }} ev
    where ev.customer_id = sp.customer_id and ev.loaded_at < sp.as_of
    group by 1, 2, 3
),
shares as (
    select *, n / sum(n) over (partition by customer_id) as p from counts
)
select customer_id, as_of, -sum(p * log2(p)) as type_entropy, sum(power(p, 2)) as type_hhi, count(*) as types_used
from shares
group by 1, 2
