-- why: The counts cover earlier payments, and QUALIFY ranks them within a spine row.
{{ feature(entity="customer_id") }}
from {{ spine() }} s
join {{ ref("invoices") }} i using (customer_id)
select s.customer_id, s.as_of, i.payment_method as favourite_method, count(*) as favourite_method_uses
where i.paid_at < s.as_of
group by s.customer_id, s.as_of, i.payment_method
qualify row_number() over (partition by s.customer_id, s.as_of order by count(*) desc, i.payment_method) = 1
