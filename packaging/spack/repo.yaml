repo:
  namespace: openhcoll
