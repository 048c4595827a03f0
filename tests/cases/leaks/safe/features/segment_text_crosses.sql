-- why: String functions are applied to a customer row that already exists and to a static lookup.
{{ feature(entity="customer_id", inputs=["channel"]) }}
with dim as (
    select c.*, r.* exclude (region_id)
    from {{ ref("customers") }} c
    left join {{ ref("regions") }} r using (region_id)
)
select
    s.customer_id,
    s.as_of,
    s.channel,
    concat_ws('_', lower(trim(d.segment)), left(d.region_name, 1), s.channel) as segment_cross,
    regexp_replace(d.region_name, '[aeiou]', '', 'g') as region_code,
    lpad(d.region_id::text, 3, '0') as region_padded,
    substr(md5(d.segment || s.channel), 1, 2) as hashed_bucket,
    printf('%d-%02d', year(d.created_at), month(d.created_at)) as signup_cohort,
    starts_with(d.segment, 'tr') as is_trade
from {{ spine() }} s
left join dim d on d.customer_id = s.customer_id and d.created_at < s.as_of
