-- Every payment would queue behind this while it waited for a backup or an audit to end.
SET LOCAL lock_timeout = '5s';--> statement-breakpoint
DROP INDEX "authorizations_recent";--> statement-breakpoint
CREATE INDEX "authorizations_recent" ON "authorizations" USING btree ("principal_id",coalesce(finished_at, 'infinity'));
