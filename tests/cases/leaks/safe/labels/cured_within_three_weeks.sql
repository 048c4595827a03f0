-- why: Arrears are fixed at as_of, and payments count up to maturity.
{{ label(entity="customer_id", horizon="21 days") }}
select s.customer_id, s.as_of,
    bool_and(coalesce(i.paid_at <= s.matures_at, false)) as cured,
    sum(case when i.paid_at <= s.matures_at then i.amount else 0 end) / sum(i.amount) as recovery_rate
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of and i.due_at < s.as_of
    and (i.paid_at is null or i.paid_at >= s.as_of)
group by 1, 2
