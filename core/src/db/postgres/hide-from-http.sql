-- Supabase serves the schema `public` over HTTP, as the roles `anon` and `authenticated`. Where
-- they exist, they lose every right on fiscalhook's tables, and row-level security keeps them out
-- even if a right is granted again. Elsewhere it stays off, since it would stop a backup that is
-- made by a read-only role.
DO $$
DECLARE
    roles text := (SELECT string_agg(rolname, ', ') FROM pg_roles WHERE rolname IN ('anon', 'authenticated'));
    ours regclass;
BEGIN
    FOR ours IN
        SELECT oid FROM pg_class
        WHERE roles IS NOT NULL AND relname LIKE 'fiscalhook\_%' AND relname <> 'fiscalhook_seen'
            AND relkind = 'r' AND NOT relrowsecurity AND pg_table_is_visible(oid)
            AND pg_has_role(relowner, 'USAGE')
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', ours, roles);
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', ours);
        EXECUTE format(
            'CREATE POLICY fiscalhook_not_over_http ON %s USING (current_user NOT IN (%L, %L))',
            ours, 'anon', 'authenticated');
    END LOOP;
END $$;
