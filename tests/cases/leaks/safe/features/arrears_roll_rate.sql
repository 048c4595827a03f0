-- why: Days past due are taken at as_of and a fortnight earlier, from invoices open at each.
{{ feature(entity="customer_id") }}
with dpd_now as (
    select s.customer_id, s.as_of, max(date_diff('day', i.due_at, s.as_of)) as dpd
    from {{ spine() }} as s
    left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of and i.due_at < s.as_of
        and coalesce(i.paid_at, s.as_of) >= s.as_of
    group by all
),
dpd_before as (
    select s.customer_id, s.as_of, max(date_diff('day', i.due_at, s.as_of - interval 14 day)) as dpd
    from {{ spine() }} as s
    left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of - interval 14 day
        and i.due_at < s.as_of - interval 14 day and (i.paid_at is null or i.paid_at >= s.as_of - interval 14 day)
    group by all
)
select n.customer_id, n.as_of,
    least(coalesce(n.dpd, 0) // 15, 4) as bucket_now,
    least(coalesce(b.dpd, 0) // 15, 4) as bucket_before,
    case sign(bucket_now - bucket_before) when 1 then 'rolled' when -1 then 'cured' else 'stable' end as roll
from dpd_now as n
left join dpd_before as b using (customer_id, as_of)
