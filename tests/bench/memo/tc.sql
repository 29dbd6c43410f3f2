-- SQLite and DuckDB.
WITH RECURSIVE path(x,y) AS (
    SELECT a,b FROM edge
    UNION
    SELECT x,b FROM path JOIN edge ON a=y)
SELECT count(*) FROM path;
