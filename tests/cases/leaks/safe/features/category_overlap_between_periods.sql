-- why: Both baskets hold only lines added to invoices issued before as_of.
{{ feature(entity="customer_id") }}
with bought as (
  select i.customer_id, p.category, greatest(i.issued_at, l.added_at) as known_at
  from {{ ref("invoice_lines") }} l join {{ ref("invoices") }} i using (invoice_id) left join {{ ref("products") }} p using (product_id)
), sets as (
  select s.customer_id, s.as_of,
    list(distinct category) filter (known_at >= s.as_of - interval 14 day) as recent,
    list(distinct category) filter (known_at < s.as_of - interval 14 day) as older
  from {{ spine() }} s left join bought b on b.customer_id = s.customer_id and b.known_at < s.as_of
  group by all
)
select customer_id, as_of, len(list_intersect(recent, older)) / nullif(len(older), 0) as categories_kept from sets
