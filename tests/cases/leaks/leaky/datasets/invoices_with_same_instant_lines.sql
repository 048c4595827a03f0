-- why: The allowance covers one row, not the child rows stamped with it.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select i.invoice_id, i.customer_id, i.issued_at as as_of, count(l.line_id) as lines_at_issue
from {{ ref("invoices") }} as i
left join {{ ref("invoice_lines") }} as l on l.invoice_id = i.invoice_id and l.added_at <= i.issued_at
group by all
