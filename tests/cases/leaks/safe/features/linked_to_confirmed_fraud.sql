-- why: The subqueries admit only customers, events and verdicts known before as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    coalesce(me.referred_by in (
        select e.customer_id from {{ ref("events") }} e
        where e.is_fraud and greatest(e.loaded_at, e.reviewed_at) < s.as_of and e.reviewed_at is not null
    ), false) as referrer_is_flagged,
    (
        select count(*) from {{ ref("customers") }} sibling
        where sibling.referred_by = me.referred_by
          and sibling.customer_id <> me.customer_id
          and sibling.created_at < s.as_of
          and exists (
              select 1 from {{ ref("events") }} e
              where e.customer_id = sibling.customer_id and e.is_fraud
                and e.loaded_at < s.as_of and e.reviewed_at < s.as_of
          )
    ) as flagged_siblings
from {{ spine() }} s
left join {{ ref("customers") }} me on me.customer_id = s.customer_id and me.created_at < s.as_of
