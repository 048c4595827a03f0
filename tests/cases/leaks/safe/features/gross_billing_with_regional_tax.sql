-- why: Invoices and the customer are bounded, and regions are static.
{{ feature(entity="customer_id") }}
with invoices_taxed as (
    select i.customer_id, i.issued_at, c.created_at, i.amount * (1 + coalesce(r.tax_rate, 0)) as gross
    from {{ ref("invoices") }} as i
    left join {{ ref("customers") }} as c on i.customer_id = c.customer_id
    left join {{ ref("regions") }} as r on c.region_id = r.region_id
)
select s.customer_id, s.as_of, sum(t.gross) as gross_billed, max(t.gross) as largest_gross
from {{ spine() }} as s
left join invoices_taxed as t on s.customer_id = t.customer_id and t.issued_at < s.as_of and t.created_at < s.as_of
group by 1, 2
