-- why: The first dispute is taken among those up to maturity.
{{ label(entity="customer_id", horizon="30 days", event="disputed") }}
select s.customer_id, s.as_of, min(i.disputed_at) as ended_at, 'disputed' as ended_as
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.disputed_at > s.as_of and i.disputed_at <= s.matures_at
group by 1, 2
