-- Every payment would queue behind this while it waited for a backup or an audit to end.
SET LOCAL lock_timeout = '5s';--> statement-breakpoint
-- Without it a replica of the release before, which takes no lock on an invoice, can make no new request.
DROP TABLE "admissions";--> statement-breakpoint
CREATE TABLE "double_payments" (
	"authorization_id" text NOT NULL,
	"other_id" text NOT NULL,
	"found_at" timestamp (3) with time zone NOT NULL,
	"resolved_at" timestamp (3) with time zone,
	CONSTRAINT "double_payments_authorization_id_other_id_pk" PRIMARY KEY("authorization_id","other_id")
);
--> statement-breakpoint
CREATE TABLE "invoice_claims" (
	"authorization_id" text PRIMARY KEY NOT NULL,
	"principal_id" text NOT NULL,
	"invoice_key" text NOT NULL,
	"payee_account" text NOT NULL,
	"payee_name_key" text NOT NULL,
	"instalment" integer NOT NULL,
	"repeat_of" text NOT NULL,
	"unique_within" text
);
--> statement-breakpoint
CREATE TABLE "invoice_numbers" (
	"search_key" text NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"authorization_id" text NOT NULL,
	CONSTRAINT "invoice_numbers_search_key_created_at_authorization_id_pk" PRIMARY KEY("search_key","created_at","authorization_id")
);
--> statement-breakpoint
DROP INDEX "authorizations_one_per_external_id";--> statement-breakpoint
DROP INDEX "authorizations_one_repeat";--> statement-breakpoint
DROP INDEX "authorizations_by_payee_account";--> statement-breakpoint
CREATE INDEX "double_payments_open" ON "double_payments" USING btree ("found_at") WHERE resolved_at is null;--> statement-breakpoint
CREATE UNIQUE INDEX "invoice_claims_once" ON "invoice_claims" USING btree ("invoice_key","payee_account","instalment","repeat_of","unique_within");--> statement-breakpoint
CREATE INDEX "authorizations_same_amount" ON "authorizations" USING btree ("payee_account","amount_minor",coalesce(finished_at, 'infinity'));--> statement-breakpoint
CREATE INDEX "authorizations_paid_payees" ON "authorizations" USING btree ("payee_name_key","payee_account") WHERE status = 'completed';--> statement-breakpoint
CREATE INDEX "authorizations_repeats" ON "authorizations" USING btree ("repeat_of") WHERE repeat_of is not null;--> statement-breakpoint
CREATE INDEX "authorizations_final_history" ON "authorizations" USING btree ("principal_id","status",(currency is not null),"created_at","id") WHERE finished_at is not null;--> statement-breakpoint
CREATE INDEX "authorizations_clients" ON "authorizations" USING btree ("principal_id","client_id") WHERE finished_at is not null;--> statement-breakpoint
CREATE FUNCTION free_invoice() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM invoice_claims WHERE authorization_id = NEW.id;
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER free_invoice AFTER UPDATE ON authorizations FOR EACH ROW
  WHEN (NEW.finished_at IS NOT NULL AND NEW.status <> 'completed') EXECUTE FUNCTION free_invoice();
