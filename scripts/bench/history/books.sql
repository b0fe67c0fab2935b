-- The company account's side: a payment file for each week, and an imported statement for each day.

insert into bank_files (id, account_id, format, bytes, digest, count, totals, made_at, made_by)
select file_id, 'main', 'pain.001.001.09', '', repeat('0', 64), count(*),
  jsonb_build_array(jsonb_build_object('amount', round(sum(amount_minor) / 100, 2)::text, 'currency', 'EUR')),
  max(processing_at), '{"kind":"host","user":"bench"}'
from authorizations where file_id is not null group by file_id;

insert into bank_batches (id, file_id, authorization_ids)
select upper(right(file_id, 32)) || '-1', file_id, array_agg(id) from authorizations where file_id is not null group by file_id;

insert into file_downloads (file_id, at, actor) select id, made_at, made_by from bank_files;

-- The bank has booked each payment once, but for one in 4,096 that it left out and one in 4,096 that it booked twice.
-- For every tenth record there is also a debit that Countersign did not authorize.
with booking as (
  select (statement ->> 'bookingDate')::date as day, amount_minor, terms, id as authorization_id, null as category,
    terms ->> 'external_id' as text, copy
  from authorizations, generate_series(1, case right(id, 3) when '000' then 0 when '001' then 2 else 1 end) as copy
  where file_id is not null
  union all
  select (created_at at time zone 'UTC')::date, amount_minor + 1, terms, null,
    (array['payroll', 'direct_debit', null, null])[1 + amount_minor % 4],
    (array['Rent ', 'Card ', 'Tax '])[1 + amount_minor % 3] || substr(external_key, 5), 1
  from authorizations where external_key like '%0'
), placed as (
  select *, 'import_' || md5(day::text) || '.0' as statement_id,
    row_number() over (partition by day) as place,
    day || ' debit ' || coalesce(authorization_id, md5(text)) as identity
  from booking
)
insert into bank_entries (id, statement_id, account_id, is_final, day, is_debit, amount_minor, currency, charges_minor,
  entry_minor, reference, counterparty_name, counterparty_account, text, category, is_return, authorization_id, match,
  identity, movement)
select statement_id || '.' || place || '.0', statement_id, 'main', true, day, true, amount_minor, 'EUR', 0,
  amount_minor, 'B' || day || place, terms #>> '{payee,name}', terms #>> '{payee,iban}', text, category, false,
  authorization_id, case when authorization_id is not null then 'paid' end, identity, identity || ' #' || copy
from placed;

insert into bank_statements (id, import_id, account_id, message, name, sequence, from_day, to_day, currency,
  opening_minor, closing_minor)
select statement_id, left(statement_id, -2), 'main', 'camt.053', day::text, row_number() over days, day, day, 'EUR',
  1e12 - sum(sum(amount_minor)) over days + sum(amount_minor), 1e12 - sum(sum(amount_minor)) over days
from bank_entries group by statement_id, day window days as (order by day);

insert into bank_imports (id, account_id, digest, name, gzip, uploaded_at, total, progress, signed_at, signed_by,
  finished_at, summary)
select left(statement_id, -2), 'main', repeat('0', 64), day || '.xml', '', day, count(*), count(*), day,
  '{"kind":"host","user":"bench"}', day,
  jsonb_build_object('statements', 1, 'reports', 0, 'skipped', 0, 'entries', count(*), 'newMovements', count(*),
    'paid', count(authorization_id), 'accepted', 0, 'rejected', 0, 'returned', 0, 'bookedLate', 0)
from bank_entries group by statement_id, day;
