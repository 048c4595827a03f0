-- why: Purchase days are read once they have ended.
{{ feature(entity="customer_id") }}
with purchase_days as (
    select customer_id, cast(issued_at as date) as purchase_date, sum(amount) as day_value
    from {{ ref("invoices") }}
    group by 1, 2
),

numbered as (
    select *, row_number() over (partition by customer_id order by purchase_date) as purchase_number
    from purchase_days
)

select spine.customer_id, spine.as_of,
    greatest(count(numbered.purchase_date) - 1, 0) as frequency,
    max(numbered.purchase_date) - min(numbered.purchase_date) as recency,
    cast(spine.as_of as date) - min(numbered.purchase_date) as age_days,
    avg(case when numbered.purchase_number > 1 then numbered.day_value end) as monetary_value
from {{ spine() }} as spine
left join numbered on spine.customer_id = numbered.customer_id and numbered.purchase_date < cast(spine.as_of as date)
group by 1, 2
