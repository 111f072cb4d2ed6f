/**
 * `commit_batch` takes several commits as flat arrays: commit N has the next `check_counts[N]`
 * checks and the next `write_counts[N]` writes. It answers for each with its version, or with
 * minus the place of the check that failed.
 *
 * `commit_swap` is a short way for a lone compare-and-set. It leaves all else to `commit_batch`: a
 * conflict, an expiring record, a key too long to notify, and each hundredth commit's tidying.
 *
 * All commits take one lock, which orders the versions, protects absent keys and cannot deadlock.
 * Finer locks would gain little, because NOTIFY makes commits take turns as well.
 */
export function format1(schema: string): string {
  return `
    CREATE TABLE "${schema}".holdfast_store (format integer PRIMARY KEY);
    INSERT INTO "${schema}".holdfast_store VALUES (1);

    CREATE TABLE "${schema}".records (
      key bytea PRIMARY KEY,
      version bigint NOT NULL,
      expires_at double precision,
      value text NOT NULL
    ) WITH (fillfactor = 80);
    CREATE INDEX records_by_expiry ON "${schema}".records (expires_at) WHERE expires_at IS NOT NULL;
    -- Statistics would keep copies of values where a purge cannot reach them.
    ALTER TABLE "${schema}".records ALTER value SET STATISTICS 0;

    CREATE TABLE "${schema}".commits (
      version bigint PRIMARY KEY,
      batch uuid,
      place integer,
      keys text NOT NULL
    );

    CREATE FUNCTION "${schema}".commit_batch(
      known_format integer, batch_id uuid,
      check_counts integer[], check_keys text[], check_versions bigint[],
      write_counts integer[], write_keys text[], write_values text[], write_expiries float8[]
    ) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE
      locked text := pg_advisory_xact_lock(1215261796, hashtext('${schema}'));
      now_ms float8 := floor(date_part('epoch', clock_timestamp()) * 1000);
      found_format integer;
      found_version bigint;
      head bigint;
      head_before bigint;
      checks_done integer := 0;
      writes_done integer := 0;
      failed integer;
      written text;
      notified text;
      expiring integer := 0;
      outcomes bigint[] := '{}';
    BEGIN
      SELECT format, coalesce((SELECT max(version) FROM "${schema}".commits), 0)
      INTO found_format, head FROM "${schema}".holdfast_store;
      IF found_format > known_format THEN
        RAISE 'the store has a newer format' USING ERRCODE = 'HF001', DETAIL = found_format;
      END IF;
      head_before := head;

      FOR n IN 1 .. cardinality(check_counts) LOOP
        failed := NULL;
        FOR c IN checks_done + 1 .. checks_done + check_counts[n] LOOP
          SELECT version INTO found_version FROM "${schema}".records
          WHERE key = convert_to(check_keys[c], 'UTF8') AND coalesce(expires_at > now_ms, true);
          IF found_version IS DISTINCT FROM check_versions[c] THEN
            failed := c - checks_done;
            EXIT;
          END IF;
        END LOOP;

        IF failed IS NULL THEN
          head := head + 1;
          FOR w IN writes_done + 1 .. writes_done + write_counts[n] LOOP
            IF write_values[w] IS NULL THEN
              DELETE FROM "${schema}".records WHERE key = convert_to(write_keys[w], 'UTF8');
              CONTINUE;
            END IF;
            UPDATE "${schema}".records
            SET version = head, expires_at = write_expiries[w], value = write_values[w]
            WHERE key = convert_to(write_keys[w], 'UTF8');
            IF NOT FOUND THEN
              INSERT INTO "${schema}".records
              VALUES (convert_to(write_keys[w], 'UTF8'), head, write_expiries[w], write_values[w]);
            END IF;
            IF write_expiries[w] IS NOT NULL THEN expiring := expiring + 1; END IF;
          END LOOP;
          written := array_to_json(write_keys[writes_done + 1 : writes_done + write_counts[n]]);
          INSERT INTO "${schema}".commits VALUES (head, batch_id, n, written);
          -- A payload holds under 8,000 bytes. Without the keys, a listener reads the log.
          notified := pg_notify('${schema}',
            head || CASE WHEN octet_length(written) < 7900 THEN ' ' || written ELSE '' END);
        END IF;
        outcomes[n] := coalesce(-failed, head);
        checks_done := checks_done + check_counts[n];
        writes_done := writes_done + write_counts[n];
      END LOOP;

      IF head / 100 > head_before / 100 THEN
        DELETE FROM "${schema}".commits WHERE version <= head - 100000;
      END IF;
      IF expiring > 0 OR head / 100 > head_before / 100 THEN
        DELETE FROM "${schema}".records WHERE key = ANY (ARRAY (
          SELECT key FROM "${schema}".records WHERE expires_at <= now_ms
          ORDER BY expires_at LIMIT expiring + 100));
      END IF;
      RETURN array_to_json(outcomes);
    END $$;

    CREATE FUNCTION "${schema}".commit_swap(
      known_format integer, batch_id uuid, swap_key text, old_version bigint, new_value text
    ) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE
      locked text := pg_advisory_xact_lock(1215261796, hashtext('${schema}'));
      outcomes text;
    BEGIN
      WITH next AS MATERIALIZED (
        SELECT (SELECT max(version) FROM "${schema}".commits) + 1 AS version
        FROM "${schema}".holdfast_store WHERE format <= known_format
      ), swapped AS (
        UPDATE "${schema}".records SET version = next.version, value = new_value FROM next
        WHERE key = convert_to(swap_key, 'UTF8') AND records.version = old_version
          AND expires_at IS NULL AND next.version % 100 > 0 AND octet_length(swap_key) < 1000
        RETURNING next.version
      )
      INSERT INTO "${schema}".commits
      SELECT version, batch_id, 1, json_build_array(swap_key) FROM swapped
      RETURNING '[' || version || ']', pg_notify('${schema}', version || ' ' || keys)
      INTO outcomes, locked;
      IF FOUND THEN RETURN outcomes; END IF;
      RETURN "${schema}".commit_batch(known_format, batch_id, '{1}', ARRAY[swap_key],
        ARRAY[old_version], '{1}', ARRAY[swap_key], ARRAY[new_value], '{NULL}');
    END $$`;
}
