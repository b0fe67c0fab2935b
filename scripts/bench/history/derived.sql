-- What the product would have written beside the records, the people and the payees.

insert into idempotency_digests (principal_id, key_digest, fingerprint, authorization_id)
select principal_id, fingerprint, fingerprint, id from authorizations where run_id is null;

insert into invoice_claims (authorization_id, principal_id, invoice_key, payee_account, payee_name_key, instalment,
  repeat_of, unique_within)
select id, principal_id, external_key, payee_account, payee_name_key, 1, '', 'company'
from authorizations where status in ('completed', 'scheduled');

insert into invoice_numbers (search_key, created_at, authorization_id)
select concat_ws(' ', payee_account, terms ->> 'amount', currency, replace(substr(external_key, 5), '0', '')), created_at, id
from authorizations where not is_run;

insert into past_payees (payee_name_key, payee_account, iban)
select distinct payee_name_key, payee_account, terms #>> '{payee,iban}' from authorizations
where finished_at is not null and not is_run;

insert into payments_to_check (account_id, authorization_id, latest_day)
select source_account_id, id, 'infinity' from authorizations where file_id is not null;

insert into stamps (name, value) values ('invoice_claims', 'complete');

insert into budget_totals (scope, currency, day, claimed, released)
select scope, currency, day, sum(amount_minor), coalesce(sum(amount_minor) filter (where is_released), 0)
from budget_claims, unnest(scopes) as scope group by 1, 2, 3;

-- As the sweep would have left them.
insert into hourly_totals (hour, status, currency, records, amount_minor)
select date_trunc('hour', finished_at, 'UTC'), status, currency, count(*), sum(amount_minor)
from authorizations
where finished_at < date_trunc('hour', now() - interval '10 minutes', 'UTC') and not is_run
group by 1, 2, 3
order by 1;

-- The key is the base point of P-256, as COSE.
insert into passkeys (id, principal_id, credential_id, public_key, sign_count, transports, for_payments, label, created_at)
select 'key_' || right(id, 32), id, 'key_' || right(id, 32),
  'pQECAyYgASFYIGsX0fLhLEJH-Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWIlggT-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU',
  0, '{}', false, 'Laptop', now() - interval '1 year' from people;

insert into agent_clients (principal_id, client_id, last_used_at)
select principal_id, client_id, max(created_at) from authorizations group by 1, 2;

-- Only the first people are payers still.
insert into account_payers (principal_id, account_id, added_at, removed_at)
select id, 'main', now() - interval '1 year', case when substr(subject, 6)::int >= 50 then now() end from people;

insert into payee_versions (payee_id, payee, to_account, at, signed_by)
select id, payee, account, now() - interval '1 year', '[{"kind":"host","user":"bench"}]' from payees;
