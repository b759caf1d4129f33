from balcao_cli.doctor.examination import examine_database


async def breaches(desk):
    """What `balcao doctor` finds in the desk's organization now, by check."""
    return (await examine_database(desk.mesh.database.owner_url, desk.id)).breaches
