-- why: greatest skips NULL, so a line drafted early is counted before its invoice exists, but left out once that later invoice is in the table.
{{ feature(entity="invoice_id") }}
with lines as (
    select l.invoice_id, l.quantity, greatest(l.added_at, i.issued_at) as available_at
    from {{ ref("invoice_lines") }} l
    left join {{ ref("invoices") }} i using (invoice_id)
)
select s.invoice_id, s.as_of, sum(l.quantity) as market_units
from {{ spine() }} s
left join lines l on l.available_at < s.as_of
group by all
