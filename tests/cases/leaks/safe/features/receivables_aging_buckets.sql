-- why: An invoice is open if it is issued and not yet paid, whatever happens later.
{{ feature(entity="customer_id") }}
{% set buckets = {"current": (-9999, 0), "1_15": (1, 15), "16_30": (16, 30), "over_30": (31, 9999)} %}
with open_items as (
    select s.customer_id, s.as_of, i.amount, s.as_of::date - i.due_at::date as days_past_due
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id
    where i.issued_at < s.as_of
      and coalesce(i.paid_at, timestamp '9999-12-31') >= s.as_of
)
select
    customer_id,
    as_of,
    {% for name, (low, high) in buckets.items() %}
    sum(case when days_past_due between {{ low }} and {{ high }} then amount else 0 end) as ar_{{ name }},
    {% endfor %}
    max(days_past_due) as worst_days_past_due,
from open_items
group by all
