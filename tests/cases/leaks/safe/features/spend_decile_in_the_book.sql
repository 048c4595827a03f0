-- why: The ranking is over all customers' earlier invoices at each cutoff, not over the spine.
{{ feature(entity="customer_id") }}
with dates as (
    select distinct as_of from {{ spine() }}
),

spend as (
    select dates.as_of, invoices.customer_id, sum(invoices.amount) as spend
    from dates
    cross join {{ ref("invoices") }} as invoices
    where invoices.issued_at < dates.as_of
    group by 1, 2
),

ranked as (
    select *, ntile(10) over (partition by as_of order by spend desc, customer_id) as spend_decile,
        spend / sum(spend) over (partition by as_of) as share_of_book
    from spend
)

select spine.customer_id, spine.as_of, ranked.spend_decile, ranked.share_of_book
from {{ spine() }} as spine
left join ranked on spine.customer_id = ranked.customer_id and spine.as_of = ranked.as_of
