@version_by_uid
REMOVE v:Ended, v:Replaced
