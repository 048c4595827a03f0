-- How the customer has paid so far. An invoice counts once it is paid, not once it is issued:
-- remove the bound on paid_date, and `featurestore lint` says what leaks. The left join keeps new customers.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as resolved_invoices,
    {{ share("i.days_late > 0") }} as late_rate,
    avg(i.days_late) as mean_days_late,
    max(i.days_late) as max_days_late,
    avg(i.days_to_pay) as mean_days_to_pay,
    count(i.invoice_id) > 0 as history_available
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issue_date < s.as_of
    and i.paid_date < s.as_of
group by all
