"""Who holds each conversation, and who changed that?"""
