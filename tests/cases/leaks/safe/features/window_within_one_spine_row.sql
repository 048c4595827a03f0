-- why: Even lead() is safe over bounded rows of a single spine row.
{{ feature(entity="customer_id") }}
with gaps as (
    select
        s.customer_id,
        s.as_of,
        date_diff('hour', i.issued_at, lead(i.issued_at) over history) as hours
    from {{ spine() }} as s
    join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    window history as (partition by s.customer_id, s.as_of order by i.issued_at, i.invoice_id)
)

select customer_id, as_of, max(hours) as longest_gap_hours
from gaps
group by all
