-- Every payment would queue behind this while it waited for a long transaction to end.
SET LOCAL lock_timeout = '5s';--> statement-breakpoint
CREATE TABLE "past_payees" (
	"payee_name_key" text NOT NULL,
	"payee_account" text NOT NULL,
	"iban" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "payments_to_check" (
	"account_id" text NOT NULL,
	"authorization_id" text NOT NULL,
	"latest_day" date NOT NULL
);
--> statement-breakpoint
ALTER TABLE "bank_entries" ADD COLUMN "rule_ids" text[];--> statement-breakpoint
CREATE INDEX "past_payees_by_name" ON "past_payees" USING btree ("payee_name_key" text_pattern_ops,"payee_account");--> statement-breakpoint
CREATE INDEX "payments_to_check_by_day" ON "payments_to_check" USING btree ("account_id","latest_day");--> statement-breakpoint
CREATE INDEX "authorizations_failed_in_file" ON "authorizations" USING btree ("id") WHERE status = 'failed' and file_id is not null;--> statement-breakpoint
CREATE INDEX "bank_entries_foreign_debits" ON "bank_entries" USING btree ("day",account_id collate "C",movement collate "C","id","rule_ids") WHERE is_debit and authorization_id is null and batch_of is null and movement is not null;--> statement-breakpoint
CREATE INDEX "bank_entries_stray_returns" ON "bank_entries" USING btree ("account_id") WHERE not is_debit and is_return and authorization_id is null;--> statement-breakpoint
CREATE FUNCTION note_payee() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  its_iban text := coalesce(NEW.terms #>> '{payee,iban}', '');
BEGIN
  INSERT INTO past_payees (payee_name_key, payee_account, iban)
    SELECT NEW.payee_name_key, NEW.payee_account, its_iban WHERE NOT EXISTS (
      SELECT FROM past_payees
      WHERE payee_name_key = NEW.payee_name_key AND payee_account = NEW.payee_account AND iban = its_iban);
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER note_payee AFTER INSERT OR UPDATE ON authorizations FOR EACH ROW
  WHEN (NEW.finished_at IS NOT NULL AND NEW.payee_name_key IS NOT NULL AND NEW.payee_account IS NOT NULL)
  EXECUTE FUNCTION note_payee();
--> statement-breakpoint
INSERT INTO past_payees (payee_name_key, payee_account, iban)
  SELECT DISTINCT payee_name_key, payee_account, coalesce(terms #>> '{payee,iban}', '') FROM authorizations
  WHERE finished_at IS NOT NULL AND payee_name_key IS NOT NULL AND payee_account IS NOT NULL;
--> statement-breakpoint
-- The day after it ended, in any zone. A provider's booking date is compared as text, so that none can fail here.
CREATE FUNCTION latest_booking_day(finished_at timestamptz, statement jsonb) RETURNS date LANGUAGE sql STABLE
  RETURN CASE WHEN statement ->> 'bookingDate' > to_char(finished_at AT TIME ZONE 'UTC' + interval '1 day', 'YYYY-MM-DD')
    THEN 'infinity' ELSE (finished_at AT TIME ZONE 'UTC')::date + 1 END;
--> statement-breakpoint
CREATE FUNCTION check_completed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO payments_to_check (account_id, authorization_id, latest_day)
    VALUES (NEW.source_account_id, NEW.id, latest_booking_day(NEW.finished_at, NEW.statement));
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER check_completed AFTER INSERT OR UPDATE ON authorizations FOR EACH ROW
  WHEN (NEW.status = 'completed' AND NEW.source_account_id IS NOT NULL) EXECUTE FUNCTION check_completed();
--> statement-breakpoint
CREATE FUNCTION check_booked() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO payments_to_check (account_id, authorization_id, latest_day)
    SELECT DISTINCT account_id, id, date 'infinity'
    FROM (VALUES (NEW.account_id, NEW.authorization_id), (OLD.account_id, OLD.authorization_id)) AS named (account_id, id)
    WHERE id IS NOT NULL;
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER check_added AFTER INSERT ON bank_entries FOR EACH ROW
  WHEN (NEW.authorization_id IS NOT NULL) EXECUTE FUNCTION check_booked();
--> statement-breakpoint
CREATE TRIGGER check_changed AFTER UPDATE OR DELETE ON bank_entries FOR EACH ROW EXECUTE FUNCTION check_booked();
--> statement-breakpoint
INSERT INTO payments_to_check (account_id, authorization_id, latest_day)
  SELECT account_id, authorization_id, 'infinity' FROM bank_entries WHERE authorization_id IS NOT NULL
  UNION ALL
  SELECT source_account_id, id, latest_booking_day(finished_at, statement) FROM authorizations
  WHERE status = 'completed' AND source_account_id IS NOT NULL
    AND NOT EXISTS (SELECT FROM bank_entries WHERE authorization_id = authorizations.id);
--> statement-breakpoint
UPDATE bank_entries SET rule_ids = fits.rule_ids FROM (
  SELECT entry.id, array_agg(rule.id ORDER BY rule.id) AS rule_ids
  FROM bank_entries entry JOIN bank_rules rule ON rule.account_id = entry.account_id AND rule.removed_at IS NULL
  WHERE entry.is_debit AND entry.authorization_id IS NULL AND entry.batch_of IS NULL
    AND (rule.category IS NULL OR rule.category = entry.category)
    AND (rule.counterparty_account IS NULL OR rule.counterparty_account = upper(replace(entry.counterparty_account, ' ', '')))
    AND (rule.words IS NULL OR strpos(lower(entry.counterparty_name), lower(rule.words)) > 0
      OR strpos(lower(entry.text), lower(rule.words)) > 0)
  GROUP BY entry.id) AS fits
WHERE bank_entries.id = fits.id;
