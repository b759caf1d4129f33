"""Who is this, and what is their organization's policy?"""
