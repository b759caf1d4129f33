"""How is the desk doing?"""
