-- why: The order number and gap look back in issue order, and the row is released an hour after issue.
{{ feature(entity="customer_id", event_time="issued_at", known_at="synced_at", tie_break="invoice_id", ttl="90 days") }}
select customer_id, invoice_id, issued_at,
  issued_at + interval '1 hour' as synced_at,
  row_number() over (partition by customer_id order by issued_at, invoice_id) as order_number,
  date_diff('day', lag(issued_at) over (partition by customer_id order by issued_at, invoice_id), issued_at) as reorder_days,
  case when order_number = 1 then 'new' when reorder_days > 14 then 'won back' else 'repeat' end as order_kind
from {{ ref("invoices") }}
