SELECT ts, count(*) AS n FROM visits GROUP BY ts ORDER BY ts;
