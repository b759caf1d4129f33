"""Who should get a waiting conversation next?"""
