from balcao_runtime.db.queries import load_queries

sql = load_queries(__file__)
